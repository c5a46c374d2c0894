import { shown } from '#config/changes';
import { translate } from '#config/translate';
import type { QueueView } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { listQueues } from '#core/views/queues';
import { branches, partitionsOf } from '../cluster/queues';
import { percent } from '../terminal/amounts';
import { type OutputOptions, show } from '../terminal/output';
import { table } from '../terminal/table';
import { readConfigFiles } from './read-config';

function allQueues(state: Cluster): QueueView[] {
  const queues: QueueView[] = [];
  let cursor: string | undefined;
  do {
    const page = listQueues(state, { cursor });
    queues.push(...page.queues);
    cursor = page.next;
  } while (cursor);
  return queues;
}

/** Amounts cannot be turned into fractions until there are nodes, so they are shown as written. */
function part(fraction: number, written: unknown): string {
  return typeof written === 'object' ? shown(written) : percent(fraction);
}

function row([label, queue]: [string, QueueView]): string[] {
  const { leaf, settings, capacity, maxCapacity } = queue;
  return [
    label + (settings.autoCreate ? ' (makes queues)' : ''),
    part(capacity, settings.capacity),
    part(maxCapacity, settings.max),
    shown(leaf ? settings.order : settings.queueOrder),
    leaf ? shown(settings.userLimit) : '-',
    leaf ? shown(settings.masterLimit) : '-',
    partitionsOf(queue),
  ];
}

export function checkConfig(files: string[], options: OutputOptions): void {
  const { config, sources, warnings } = translate(readConfigFiles(files));
  const state = new Cluster();
  evolve(state, { type: 'config.applied', by: 'admin', version: 1, sources, changes: [], config }, 0);
  const queues = allQueues(state);
  const head = ['QUEUE', 'GUARANTEED', 'MAX', 'ORDER', 'USER LIMIT', 'MASTERS', 'PARTITIONS'];
  const sized = queues.some(({ settings }) =>
    [settings.capacity, settings.max].some((part) => typeof part === 'object'),
  );
  show({ ok: true, seq: 0, warnings, queues }, options, () => [
    ...table(head, branches(queues).map(row)),
    ...(sized
      ? ['Beside and under a queue with amounts, the percents will depend on the size of the cluster.']
      : []),
  ]);
}
