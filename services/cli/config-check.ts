import { Cluster, evolve } from '#lib/cluster';
import type { QueueView } from '#lib/contracts';
import { listQueues } from '#lib/views';
import { translate } from '#lib/yarn-config';
import { readConfigFiles } from './config-files';
import { percent } from './figures';
import { type OutputOptions, say, warn } from './output';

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

export function checkConfig(files: string[], { json }: OutputOptions): void {
  const { config, sources, warnings } = translate(readConfigFiles(files));
  const state = new Cluster();
  evolve(state, { type: 'config.applied', by: 'admin', version: 1, sources, changes: [], config }, 0);
  const queues = allQueues(state);
  if (json) return say(JSON.stringify({ ok: true, seq: 0, warnings, queues }));

  warn(warnings);
  for (const { path, capacity, maxCapacity } of queues)
    say(`${path}: ${percent(capacity)}, at most ${percent(maxCapacity)}`);
}
