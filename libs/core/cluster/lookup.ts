import { Refusal, quote } from '#contracts/wire';
import type { Cluster } from './cluster';
import type { App, Container, Node, Queue } from './entities';

const zeroCode = '0'.charCodeAt(0);

export function containerId({ epoch, seq }: Container): string {
  return `c-${epoch}-${seq}`;
}

/** The position of the grant that an id names; NaN if it is no container's id. */
export function grantPosition(id: string): number {
  return Number(/^c-\d+-(\d+)$/.exec(id)?.[1]);
}

export function findContainer(state: Cluster, id: string): Container | undefined {
  // The comparison of ids refuses whatever is malformed, so this needs none of the checks of `grantPosition`.
  let seq = 0;
  for (let place = id.length - 1, unit = 1; place >= 0 && id[place] !== '-'; place--, unit *= 10)
    seq += (id.charCodeAt(place) - zeroCode) * unit;
  const container = state.containersByAge.at(seq);
  return container && containerId(container) === id ? container : undefined;
}

/** Oldest first. */
export function containersOf(app: App): Container[] {
  return [...app.containers.after(0)].sort((a, b) => a.seq - b.seq);
}

/** Those that run or are stopping, oldest first. */
export function liveContainersOf({ tasks }: App): Container[] {
  return tasks
    .flatMap((task) => [...(task.runningContainers ?? []), ...(task.stoppingContainers ?? [])])
    .sort((a, b) => a.seq - b.seq);
}

export function noSuchApp(id: string): Refusal {
  return new Refusal(
    'not-found',
    `There is no app ${quote(id)}; give an id that "allot apps" or app.list shows.`,
  );
}

export function requireNode(state: Cluster, id: string): Node {
  const node = state.nodes.get(id);
  if (!node) throw new Refusal('not-found', `There is no node ${quote(id)}; a heartbeat registers one.`);
  return node;
}

export function listPaths(queues: { path: string }[]): string {
  const shown = queues.slice(0, 8).map(({ path }) => path);
  return shown.join(', ') + (queues.length > shown.length ? ` and ${queues.length - shown.length} more` : '');
}

/** A queue by its full path, or by its last segment if only one has that. */
export function requireQueue(state: Cluster, name: string): Queue {
  const exact = state.queues.get(name);
  if (exact) return exact;
  const named = state.queuesByName.get(name) ?? [];
  if (named.length === 1) return named[0]!;
  if (named.length > 1) {
    throw new Refusal('invalid', `queue: ${quote(name)} could be ${listPaths(named)}; give the full path.`);
  }
  const leaves = [...state.queues.values()].filter(({ settings }) => settings.leaf);
  throw new Refusal('not-found', `There is no queue ${quote(name)}; name one of ${listPaths(leaves)}.`);
}
