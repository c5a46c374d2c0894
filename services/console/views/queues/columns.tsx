import type { ReactNode } from 'react';
import { State } from '../../parts/details';
import { amountOf, number, quantity, resourceName } from '../../parts/format';
import type { Column } from '../../parts/grid';
import { Link } from '../../parts/link';
import { ShareBar } from './share-bar';
import type { Branch } from './tree';

function Name(props: { branch: Branch; folded: boolean; fold: (folded: boolean) => void }): ReactNode {
  const { branch, folded, fold } = props;
  const { path, leaf, state } = branch.queue;
  return (
    <span className="branch" style={{ paddingLeft: 16 * branch.depth }} title={path}>
      <button
        tabIndex={-1}
        disabled={leaf}
        aria-label={`Queues in ${path}`}
        aria-expanded={!folded}
        onClick={(event) => {
          event.stopPropagation();
          fold(!folded);
        }}
      />
      <span className={leaf ? undefined : 'name'}>{path.split('.').at(-1)}</span>
      {state !== 'running' && <State state={state} />}
    </span>
  );
}

export function nameColumn(
  folded: ReadonlySet<string>,
  fold: (path: string, shut: boolean) => void,
): Column<Branch> {
  return {
    title: 'Queue',
    sortKey: 'name',
    width: [130, 2],
    sortBy: ({ queue }) => queue.path,
    cell: (branch) => (
      <Name
        branch={branch}
        folded={folded.has(branch.queue.path)}
        fold={(shut) => fold(branch.queue.path, shut)}
      />
    ),
  };
}

export function amountColumns(resource: string, total: number): Column<Branch>[] {
  const amountColumn = (title: string, key: 'guaranteed' | 'max' | 'used' | 'pending'): Column<Branch> => ({
    title,
    sortKey: key,
    sortBy: ({ usage }) => amountOf(usage[key], resource),
    width: [108],
    minor: key === 'guaranteed' || key === 'max',
    numeric: true,
    cell: ({ usage }): ReactNode => {
      const amount = amountOf(usage[key], resource);
      return <span className={amount === 0 ? 'muted' : undefined}>{quantity(resource, amount)}</span>;
    },
  });
  return [
    {
      title: `Share of ${resourceName(resource)}`,
      width: [116, 4],
      cell: ({ usage }) => <ShareBar usage={usage} resource={resource} total={total} />,
    },
    amountColumn('Used', 'used'),
    amountColumn('Waiting', 'pending'),
    amountColumn('Guarantee', 'guaranteed'),
    amountColumn('Maximum', 'max'),
    {
      title: 'Apps',
      sortKey: 'apps',
      minor: true,
      width: [80],
      numeric: true,
      sortBy: ({ queue }) => queue.apps,
      cell: ({ queue }) => (
        <Link view="apps" params={{ queue: queue.path }}>
          {number(queue.apps)}
        </Link>
      ),
    },
  ];
}
