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

/** The number that fills a part of an id, written as `containerId` writes it; else NaN. */
function numberIn(id: string, from: number, to: number): number {
  let number = from < to && id.charCodeAt(from) !== zeroCode ? 0 : NaN;
  for (let place = from; place < to; place++) {
    const digit = id.charCodeAt(place) - zeroCode;
    number = digit >= 0 && digit <= 9 ? 10 * number + digit : NaN;
  }
  return number;
}

/** Every end of a container comes here, so it builds no string and runs no pattern. */
export function findContainer(state: Cluster, id: string): Container | undefined {
  if (id[0] !== 'c' || id[1] !== '-') return undefined;
  let dash = 2;
  while (dash < id.length && id[dash] !== '-') dash++;
  const container = state.containersByAge.at(numberIn(id, dash + 1, id.length));
  return container?.epoch === numberIn(id, 2, dash) ? container : undefined;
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
