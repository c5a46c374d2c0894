import type { ConfigApplied, Configuration } from '#lib/contracts';
import { resolveQueues } from '#lib/queues';
import type { Cluster } from '../cluster';
import type { Queue } from '../entities';
import { impossible } from './impossible';

/** A queue is its path: one that stays keeps its apps and accounts. */
export function configure(state: Cluster, config: Configuration): void {
  const before = state.queues;
  state.config = config;
  state.queues = new Map();
  state.queuesByName = new Map();
  for (const settings of resolveQueues(config)) {
    const { path, parentPath, written } = settings;
    const parent = parentPath === undefined ? undefined : state.queues.get(parentPath);
    const queue: Queue = before.get(path) ?? { path, parent, children: [], settings, apps: 0 };
    if (queue.apps > 0 && queue.settings.leaf && !settings.leaf) impossible(state, `${path} holds apps`);
    queue.settings = settings;
    queue.children = [];
    parent?.children.push(queue);
    state.queues.set(path, queue);
    const namesakes = state.queuesByName.get(written.name);
    if (namesakes) namesakes.push(queue);
    else state.queuesByName.set(written.name, [queue]);
  }

  const removed = [...before.values()].filter(({ path }) => !state.queues.has(path));
  for (const queue of removed) if (queue.apps > 0) impossible(state, `${queue.path} holds apps`);
  for (const partition of state.partitions.values()) {
    partition.stale = true;
    for (const queue of removed) partition.accounts.delete(queue);
  }
  for (const watcher of state.watchers) watcher.configured?.();
}

export function configApplied(state: Cluster, event: ConfigApplied): void {
  if (event.version !== state.configVersion + 1)
    impossible(state, `version ${event.version} is not the next`);
  state.versions.push(state.seq);
  state.configSources = event.sources;
  configure(state, event.config);
}
