import type { Cluster } from '#core/cluster/cluster';
import type { Node } from '#core/cluster/entities';

/** Sorts `gpu-9` before `gpu-10`, since each number is led by its length. No two ids have the same. */
export function sortingName(id: string): string {
  const counted = (_: string, digits: string): string => String(digits.length).padStart(3, '0') + digits;
  return `${id.toLowerCase().replace(/0*(\d+)/g, counted)} ${id}`;
}

const sortingNames = new WeakMap<Node, string>();

export function sortingNameOf(node: Node): string {
  return sortingNames.get(node) ?? sortingNames.set(node, sortingName(node.id)).get(node)!;
}

/** Kept from one list to the next, since comparing names took 40% of a sorted page of 20,000 nodes. */
const orders = new WeakMap<Cluster, { byAge: Node[]; byName: Node[] }>();

export function nodesByName(state: Cluster): readonly Node[] {
  const byAge = [...state.nodes.values()];
  const known = orders.get(state) ?? { byAge: [], byName: [] };
  if (byAge.length === known.byAge.length && byAge.every((node, place) => node === known.byAge[place]))
    return known.byName;
  // Those that stay are in order already, which makes the sort quick.
  const joined = new Set(byAge);
  const byName = [...known.byName.filter((node) => joined.delete(node)), ...joined]
    .map((node) => ({ node, name: sortingNameOf(node) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ node }) => node);
  orders.set(state, { byAge, byName });
  return byName;
}

const namesPerSlice = 4000;

/** Does one slice of the first `nodesByName` of a large cluster. Returns false if there was nothing to do. */
export function prepareNodesByName(state: Cluster): boolean {
  if (orders.has(state) || state.nodes.size <= namesPerSlice) return false;
  const unnamed = [...state.nodes.values()].filter((node) => !sortingNames.has(node));
  for (const node of unnamed.slice(0, namesPerSlice)) sortingNameOf(node);
  if (unnamed.length <= namesPerSlice) nodesByName(state);
  return true;
}
