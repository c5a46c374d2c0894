import type { QueueUsage, QueueView } from '#contracts';
import type { Column } from '../../parts/grid';
import { compare } from '../../parts/grid-table';

export interface Branch {
  queue: QueueView;
  /** In the chosen partition. */
  usage: QueueUsage;
  depth: number;
}

export function usageIn(queue: QueueView, partition: string): QueueUsage {
  return (partition && queue.partitions[partition]) || queue;
}

const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('.')));

/** A queue and those above it, the root last. */
export function lineOf(queues: QueueView[], path: string): QueueView[] {
  return queues
    .filter((queue) => `${path}.`.startsWith(`${queue.path}.`))
    .sort((a, b) => b.path.length - a.path.length);
}

/** The queues that were found, and those that lead to them. */
export function withAncestors(queues: QueueView[], found: QueueView[]): QueueView[] {
  const paths = new Set<string>();
  for (const queue of found)
    for (let { path } = queue; path !== '' && !paths.has(path); path = parentOf(path)) paths.add(path);
  return queues.filter(({ path }) => paths.has(path));
}

export interface Order {
  sortBy: NonNullable<Column<Branch>['sortBy']>;
  descending: boolean;
}

/** Those without a value come last. */
function sorted(siblings: Branch[], { sortBy, descending }: Order): Branch[] {
  const valued = siblings.map((branch) => ({ branch, value: sortBy(branch) }));
  valued.sort(({ value: a }, { value: b }) => {
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    return descending ? compare(b, a) : compare(a, b);
  });
  return valued.map(({ branch }) => branch);
}

/** Each queue under its parent, without those inside a folded one. With no order, siblings are as configured. */
export function branchesOf(
  queues: QueueView[],
  partition: string,
  folded: ReadonlySet<string>,
  order?: Order,
): Branch[] {
  const children = Map.groupBy(queues, ({ path }) => parentOf(path));
  function under(parent: string, depth: number): Branch[] {
    const siblings = (children.get(parent) ?? []).map((queue) => ({
      queue,
      usage: usageIn(queue, partition),
      depth,
    }));
    return (order ? sorted(siblings, order) : siblings).flatMap((branch) => [
      branch,
      ...(folded.has(branch.queue.path) ? [] : under(branch.queue.path, depth + 1)),
    ]);
  }
  return under('', 0);
}
