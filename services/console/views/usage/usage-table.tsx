import type { ReactNode } from 'react';
import type { UsageRow } from '#contracts';
import { duration, number } from '../../parts/format';
import { type Column, Grid } from '../../parts/grid';
import { Link, QueueLink, UserLink } from '../../parts/link';
import { gpuHoursOf, gpuParts, hoursOf, hoursText, labelOf, sumOf, unitOf } from './figures';
import type { Measured } from './use-usage';

interface Figure {
  title: string;
  sortKey: string;
  valueOf: (row: UsageRow) => number | undefined;
  text: (value: number) => string;
}

/** The address drops an empty value, and no workflow is called by a space. */
export const idOf = ({ name }: UsageRow): string => name || ' ';
const seconds = (value: number): string => duration(1000 * value);

export function RowName({ by, name }: { by: string; name: string }): ReactNode {
  if (by === 'queue') return <QueueLink path={name} />;
  if (by === 'user') return <UserLink name={name} />;
  if (name === '') return labelOf(by, name);
  return (
    <Link view="apps" params={{ workflow: name }}>
      {name}
    </Link>
  );
}

/** What was held of a resource and, for GPUs, what became of that. */
function hourFigures(resource: string): Figure[] {
  const held: Figure = {
    title: `${unitOf(resource)} held`,
    sortKey: 'held',
    valueOf: ({ hours }) => hoursOf(hours, resource),
    text: hoursText,
  };
  const parts = gpuParts.map(([part, title]): Figure => ({
    title,
    sortKey: part,
    valueOf: (row) => gpuHoursOf(row, part),
    text: hoursText,
  }));
  return resource === 'gpu' ? [held, ...parts] : [held];
}

function otherFigures(resource: string): Figure[] {
  const wait = (title: string, key: 'mean' | 'max'): Figure => ({
    title,
    sortKey: `${key}-wait`,
    valueOf: ({ waits }) => (waits.count > 0 ? waits[key] : undefined),
    text: seconds,
  });
  return [
    { title: 'Apps started', sortKey: 'started', valueOf: ({ waits }) => waits.count, text: number },
    wait('Mean wait', 'mean'),
    wait('Longest wait', 'max'),
    {
      title: 'Preempted',
      sortKey: 'preempted',
      valueOf: ({ preempted }) => preempted.containers,
      text: number,
    },
    {
      title: `${unitOf(resource)} lost`,
      sortKey: 'lost',
      valueOf: ({ preempted }) => hoursOf(preempted.hours, resource),
      text: hoursText,
    },
  ];
}

export function UsageTotals({ usage, resource }: { usage: Measured; resource: string }): ReactNode {
  return (
    <section className="tiles" aria-label="Totals">
      {hourFigures(resource).map(({ title, valueOf }) => (
        <div className="card" key={title}>
          <span className="muted">{title}</span>
          <strong>{hoursText(sumOf(usage.rows, valueOf))}</strong>
        </div>
      ))}
    </section>
  );
}

export function UsageTable({
  usage: { by, rows },
  resource,
}: {
  usage: Measured;
  resource: string;
}): ReactNode {
  const name: Column<UsageRow> = {
    title: by[0]!.toUpperCase() + by.slice(1),
    sortKey: 'name',
    width: [160, 2],
    sortBy: (row) => row.name,
    cell: (row) => <RowName by={by} name={row.name} />,
  };
  const figures = [...hourFigures(resource), ...otherFigures(resource)].map(
    ({ title, sortKey, valueOf, text }, place): Column<UsageRow> => ({
      title,
      sortKey,
      width: [Math.max(90, 40 + 7 * title.length), 1],
      numeric: true,
      minor: place > 1,
      sortBy: valueOf,
      cell: (row): string => {
        const value = valueOf(row);
        return value === undefined ? '–' : text(value);
      },
    }),
  );
  return (
    <Grid
      label="Usage"
      columns={[name, ...figures]}
      rows={rows}
      idOf={idOf}
      defaultSort="-held"
      empty={null}
    />
  );
}
