import type { Body } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Node } from '#core/cluster/entities';
import { shownStateOf } from '#core/cluster/nodes';
import { unitsAt } from '#core/resources/vector';
import { usedOf } from './nodes';
import { sortingName, sortingNameOf } from './nodes-by-name';

type Sort = NonNullable<Body<'node.list'>['sort']>;

/** Where a node stands in a sorted list. */
interface Place {
  value: string | number;
  name: string;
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

/**
 * Takes nodes in the order of their names, which breaks ties. Gives those after the cursor, in order, and the cursor
 * that goes on after any of them.
 */
export function sortNodes(
  state: Cluster,
  byName: readonly Node[],
  { sort = 'id', descending, cursor }: Body<'node.list'>,
): { sorted: Node[]; cursorAfter: (node: Node) => string } {
  const valueOf = valuesBy(state, sort);
  const isReversed = sort === 'id' && descending;
  const follows = <Value>(a: Value, b: Value, down: boolean | undefined): boolean => (down ? a < b : a > b);
  const last = cursor === undefined ? undefined : placeOf(cursor, sort);
  const isPastCursor = (node: Node, value: Place['value']): boolean =>
    !last ||
    (value === last.value
      ? follows(sortingNameOf(node), last.name, isReversed)
      : follows(value, last.value, descending));
  const byValue = new Map<Place['value'], Node[]>();
  for (const node of isReversed ? byName.toReversed() : byName) {
    const value = valueOf(node);
    if (!isPastCursor(node, value)) continue;
    const tied = byValue.get(value);
    if (tied) tied.push(node);
    else byValue.set(value, [node]);
  }
  const sorted: Node[] = [];
  for (const value of [...byValue.keys()].sort((a, b) => (follows(a, b, descending) ? 1 : -1)))
    for (const node of byValue.get(value)!) sorted.push(node);
  return { sorted, cursorAfter: (node) => `${sort}/${valueOf(node)}/${node.id}` };
}
