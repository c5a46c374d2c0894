import { type ReactNode, useMemo, useState } from 'react';
import { useAddress } from '../../data/address';
import { useList } from '../../data/reads';
import { Choice, Search, useFound } from '../../parts/controls';
import { amountOf, counted, resourceName, resourcesOf } from '../../parts/format';
import { Grid, useSort } from '../../parts/grid';
import { Empty, Loaded } from '../../parts/loaded';
import { Page, Panel } from '../../parts/page';
import { budgetColumn } from './budgets';
import { amountColumns, nameColumn } from './columns';
import { QueueDetails } from './queue-panel';
import { ShareLegend } from './share-bar';
import { Totals } from './totals';
import { branchesOf, lineOf, usageIn, withAncestors } from './tree';

const noneFolded = new Set<string>();

export function Queues(): ReactNode {
  const { params } = useAddress();
  const list = useList('queue.list', {}, (page) => page.queues, { whole: true });
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const root = list.data?.[0];
  const partitions = Object.keys(root?.partitions ?? {});
  const partition = partitions.find((name) => name === params.partition) ?? '';
  const whole = root && usageIn(root, partition);
  const resources = resourcesOf(whole?.max ?? {}, whole?.pending ?? {});
  const resource = resources.find((key) => key === params.resource) ?? resources[0] ?? 'memory';
  const [sort, found] = [useSort(), useFound(list.data, ({ path }) => path)];
  const open = list.data?.find(({ path }) => path === params.id);

  function fold(path: string, shut: boolean): void {
    setFolded(new Set(shut ? [...folded, path] : [...folded].filter((other) => other !== path)));
  }
  const shownFolded = params.find ? noneFolded : folded;
  const columns = [
    nameColumn(shownFolded, fold),
    ...amountColumns(resource, amountOf(whole?.max, resource)),
    ...(list.data?.some(({ budget }) => budget) ? [budgetColumn] : []),
  ];
  const sortBy = sort && columns.find(({ sortKey }) => sortKey === sort.key)?.sortBy;
  const rows = useMemo(
    () =>
      branchesOf(
        withAncestors(list.data ?? [], found),
        partition,
        shownFolded,
        sortBy && { ...sort, sortBy },
      ),
    // `sortBy` is new at each render, and depends on these alone.
    [list.data, found, partition, shownFolded, sort, resource],
  );
  return (
    <Page
      title="Queues"
      summary={root && `${counted(list.data!.length, 'queue')} · ${counted(root.apps, 'app')}`}
      controls={
        <>
          <Search />
          {partitions.length > 0 && (
            <Choice
              label="Partition"
              param="partition"
              value={partition}
              options={['', ...partitions].map((name) => [name, name || 'Default partition'])}
            />
          )}
          {resources.length > 0 && (
            <Choice
              label="Resource"
              param="resource"
              value={resource}
              options={resources.map((key) => [key, resourceName(key)])}
            />
          )}
        </>
      }
      panel={
        params.id && (
          <Panel key={params.id} kind="Queue" title={params.id}>
            {open ? (
              <QueueDetails line={lineOf(list.data!, open.path)} usage={usageIn(open, partition)} />
            ) : (
              root && !list.more && <Empty title="There is no such queue at this moment" />
            )}
          </Panel>
        )
      }
    >
      <Loaded from={list}>
        {() => (
          <>
            {whole && Object.keys(whole.max).length > 0 ? (
              <Totals root={whole} />
            ) : (
              <p className="banner">This partition has no running nodes, so there is nothing to share.</p>
            )}
            <Grid
              label="Queues"
              columns={columns}
              sortedByServer
              rows={rows}
              idOf={({ queue }) => queue.path}
              empty={<Empty title={params.find ? 'No queue matches' : 'No queues'} />}
              onKey={(key, { queue }) => {
                if (key === 'ArrowLeft' || key === 'ArrowRight') fold(queue.path, key === 'ArrowLeft');
              }}
            />
            <ShareLegend />
          </>
        )}
      </Loaded>
    </Page>
  );
}
