import type { Body } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Node } from '#core/cluster/entities';
import { shownStateOf } from '#core/cluster/nodes';
import { unitsAt } from '#core/resources/vector';
import { usedOf } from './nodes';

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

function valuesBy({ kinds }: Cluster, sort: Sort): (node: Node) => Place['value'] {
  if (sort === 'id') return () => '';
  if (sort === 'state')
    return (node) => shownStateOf(node) + (node.description.accepting === false ? '!' : '');
  if (sort === 'partition') return ({ partition }) => partition.name;
  if (sort === 'containers') return ({ containers }) => containers.size;
  const indexes = kinds.list.flatMap(({ name }, index) => (name === sort ? [index] : []));
  return (node) => indexes.reduce((sum, index) => sum + unitsAt(usedOf(node), index), 0);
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

/** The nodes after the cursor, in order, and the cursor that goes on after any of them. Ties go by id. */
export function sortNodes(
  state: Cluster,
  nodes: Node[],
  { sort = 'id', descending, cursor }: Body<'node.list'>,
): { sorted: Node[]; cursorAfter: (node: Node) => string } {
  const valueOf = valuesBy(state, sort);
  const sign = descending ? -1 : 1;
  function compare(a: Place, b: Place): number {
    if (a.value !== b.value) return a.value < b.value ? -sign : sign;
    return a.name === b.name ? 0 : (a.name < b.name ? -1 : 1) * (sort === 'id' ? sign : 1);
  }
  const last = cursor === undefined ? undefined : placeOf(cursor, sort);
  const sorted = nodes
    .map((node) => ({ node, value: valueOf(node), name: nameOf(node) }))
    .filter((place) => !last || compare(place, last) > 0)
    .sort(compare)
    .map(({ node }) => node);
  return { sorted, cursorAfter: (node) => `${sort}/${valueOf(node)}/${node.id}` };
}
