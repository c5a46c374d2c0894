import type { Body } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Node } from '#core/cluster/entities';
import { shownStateOf } from '#core/cluster/nodes';
import { FirstFew } from '#core/collections/first-few';
import { unitsAt } from '#core/resources/vector';
import { usedOf } from './nodes';
import { defaultLimit } from './page';

type Sort = NonNullable<Body<'node.list'>['sort']>;

/** Where a node stands in a sorted list. */
interface Place {
  value: string | number;
  name: string;
}

/** Sorts `gpu-9` before `gpu-10`, since each number is led by its length. No two ids have the same. */
function sortingName(id: string): string {
  const counted = (_: string, digits: string): string => String(digits.length).padStart(3, '0') + digits;
  return `${id.toLowerCase().replace(/0*(\d+)/g, counted)} ${id}`;
}

const sortingNames = new WeakMap<Node, string>();

function nameOf(node: Node): string {
  return sortingNames.get(node) ?? sortingNames.set(node, sortingName(node.id)).get(node)!;
}

const namesPerSlice = 4000;

/** Makes the next few of those that are missing. Returns whether all nodes now have theirs. */
export function makeSortingNames({ nodes }: Cluster): boolean {
  let left = namesPerSlice;
  for (const node of nodes.values()) {
    if (sortingNames.has(node)) continue;
    if (left-- === 0) return false;
    nameOf(node);
  }
  return true;
}

function valuesBy({ kinds }: Cluster, sort: Sort): (node: Node) => Place['value'] {
  if (sort === 'id') return () => '';
  if (sort === 'state')
    return (node) => shownStateOf(node) + (node.description.accepting === false ? '!' : '');
  if (sort === 'partition') return ({ partition }) => partition.name;
  if (sort === 'containers') return ({ containers }) => containers.size;
  const indexes = kinds.list.flatMap(({ name }, index) => (name === sort ? [index] : []));
  return (node) => {
    let sum = 0;
    for (const index of indexes) sum += unitsAt(usedOf(node), index);
    return sum;
  };
}

/** A cursor is the last node's place, such as `gpu/4000/node-7`, so it holds though that node changes or leaves. */
function placeOf(cursor: string, sort: Sort): Place {
  const [, by, value = '', id = ''] = /^(\w+)\/([^/]*)\/(.+)$/.exec(cursor) ?? [];
  const isText = sort === 'id' || sort === 'state' || sort === 'partition';
  if (by === sort && (isText || /^\d+$/.test(value)))
    return { value: isText ? value : Number(value), name: sortingName(id) };
  const advice = 'is not one that a reply gave as next for this sort; leave it out to start.';
  throw new Refusal('invalid', `cursor: ${quote(cursor)} ${advice}`);
}

/** No node's view is under 128 bytes, so more than this would be sorted only to be cut off. */
const maxNodesOnPage = limits.pageBytes / 128;

/**
 * The first nodes after the cursor, in order, and the cursor that goes on after any of them. There is one more than a
 * page can have, which tells that there is a next. Ties go by id.
 */
export function sortNodes(
  state: Cluster,
  nodes: Node[],
  { sort = 'id', descending, cursor, limit = defaultLimit }: Body<'node.list'>,
): { sorted: Node[]; cursorAfter: (node: Node) => string } {
  const valueOf = valuesBy(state, sort);
  const sign = descending ? -1 : 1;
  function compare(a: Place, b: Place): number {
    if (a.value !== b.value) return a.value < b.value ? -sign : sign;
    return a.name === b.name ? 0 : (a.name < b.name ? -1 : 1) * (sort === 'id' ? sign : 1);
  }
  const last = cursor === undefined ? undefined : placeOf(cursor, sort);
  const first = new FirstFew<Place & { node: Node }>(Math.min(limit, maxNodesOnPage) + 1, compare);
  for (const node of nodes) {
    const place = { value: valueOf(node), name: nameOf(node), node };
    if (!last || compare(place, last) > 0) first.offer(place);
  }
  const sorted = first.inOrder().map(({ node }) => node);
  return { sorted, cursorAfter: (node) => `${sort}/${valueOf(node)}/${node.id}` };
}
