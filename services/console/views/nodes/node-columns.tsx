import type { ReactNode } from 'react';
import type { NodeView } from '#contracts';
import { Meter, State } from '../../parts/details';
import { amountOf, number, quantity, resourceName } from '../../parts/format';
import type { Column } from '../../parts/grid';
import { GpuStrip } from './gpu-strip';
import { maintenanceText, problemsOf } from './node-notes';
import { shownStateOf } from './node-state';

function Note({ kind, texts }: { kind: string; texts: string[] }): ReactNode {
  if (texts.length === 0) return null;
  return (
    <div className="node-note" data-kind={kind} title={texts.join('\n')}>
      {texts.join(' · ')}
    </div>
  );
}

const meterColumn = (key: string, leastPx: number): Column<NodeView> => ({
  title: resourceName(key),
  sortKey: key,
  width: [leastPx, 0.5],
  minor: true,
  cell: ({ used, total }) => (
    <div className="metered">
      {quantity(key, amountOf(used, key))}{' '}
      <span className="muted">/ {quantity(key, amountOf(total, key))}</span>
      <Meter used={amountOf(used, key)} total={amountOf(total, key)} />
    </div>
  ),
});

export const columns: Column<NodeView>[] = [
  {
    title: 'Node',
    sortKey: 'id',
    width: [130, 1],
    cell: ({ id }) => (
      <span className="name" title={id}>
        {id}
      </span>
    ),
  },
  { title: 'State', sortKey: 'state', width: [126], cell: (node) => <State state={shownStateOf(node)} /> },
  { title: 'GPUs', sortKey: 'gpu', width: [276, 0.5], cell: (node) => <GpuStrip node={node} /> },
  {
    title: 'Problems and maintenance',
    width: [200, 3],
    minor: true,
    cell: (node) => (
      <>
        <Note kind="problem" texts={problemsOf(node)} />
        <Note kind="maintenance" texts={node.maintenance?.map(maintenanceText) ?? []} />
      </>
    ),
  },
  meterColumn('vcores', 96),
  meterColumn('memory', 150),
  {
    title: 'Containers',
    sortKey: 'containers',
    width: [110],
    numeric: true,
    cell: ({ containers }) => number(containers),
  },
  {
    title: 'Partition',
    sortKey: 'partition',
    minor: true,
    width: [110, 1],
    cell: ({ partition, rack, attributes }: NodeView): ReactNode => {
      const labels = [...Object.values(attributes), rack].filter(Boolean).join(' · ');
      return (
        <span title={[partition, labels].join('\n').trim()}>
          {partition} <span className="muted">{labels}</span>
        </span>
      );
    },
  },
];
