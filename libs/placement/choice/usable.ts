import type { Cluster, Node } from '#lib/cluster';
import type { Binding, Need, Room, Shape } from '#lib/resources';
import { type Demand, type Slice, demandsOf, narrowed } from './demand';
import type { NodeClass } from './node-classes';
import type { Rule } from './rule';

/** In tenths, so that scores are whole numbers and ties are exact. */
export const charges = { unusable: 10, unfed: 3 };

function covers(free: number[], needs: Need[]): boolean {
  for (const { kind, units } of needs) if ((free[kind] ?? 0) < units) return false;
  return true;
}

/** The weight of a slice's asks that fit, devices aside. */
function weightWithin(onHost: number[], { askers, weight, largest }: Slice): number {
  if (covers(onHost, largest)) return weight;
  let fitting = 0;
  for (const asker of askers) if (covers(onHost, asker.host)) fitting += asker.weight;
  return fitting;
}

/** The free shares on the instances where a slice fits, if those are enough for it. */
function sharesFor({ needs, instances }: Slice, kind: number, open: number[][]): number {
  let fitting = 0;
  let shares = 0;
  for (const free of open) {
    if (!covers(free, needs)) continue;
    fitting++;
    shares += free[kind]!;
  }
  return fitting < instances ? 0 : shares;
}

function strandedIn(room: Room, { kind, weight, slices, shares, feed }: Demand): number {
  const open = room.openInstances(kind);
  if (open.length === 0) return 0;
  const onHost = room.total.map((_, other) => room.free(other));
  const free = open.reduce((sum, instance) => sum + instance[kind]!, 0);
  let unusable = weight * free;
  for (const slice of slices) {
    const usable = sharesFor(slice, kind, open);
    if (usable > 0) unusable -= usable * weightWithin(onHost, slice);
  }
  let fed = free;
  for (const need of shares > 0 ? feed : [])
    fed = Math.min(fed, Math.floor((Math.max(0, onHost[need.kind] ?? 0) * shares) / need.units));
  return charges.unusable * unusable + charges.unfed * weight * (free - fed);
}

/**
 * Keeps devices usable: it adds least to the free shares that the common asks cannot use, and to those that the
 * rest of the node could not feed. Valid for one step of the mix. See docs/placement.md.
 */
export class Usable implements Rule {
  readonly common: Cluster['mix']['common'];
  private readonly demands: Demand[];
  /** The demands less the asks that a node's attributes rule out: found by its description, or by those. */
  private readonly byDescription = new WeakMap<Node['description'], Demand[]>();
  private readonly byAttributes = new Map<string, Demand[]>();
  private readonly strandedNow = new WeakMap<NodeClass, number>();

  constructor(state: Cluster) {
    this.common = state.mix.common;
    this.demands = demandsOf(state);
  }

  score(node: Node, shape: Shape, nodeClass: NodeClass): number {
    let before = this.strandedNow.get(nodeClass);
    if (before === undefined) this.strandedNow.set(nodeClass, (before = this.stranded(node)));
    return this.best(node, shape).stranded - before;
  }

  bind(node: Node, shape: Shape): Binding | undefined {
    return this.best(node, shape).binding;
  }

  private best(node: Node, shape: Shape): { binding: Binding | undefined; stranded: number } {
    let best: ReturnType<Usable['best']> | undefined;
    for (const binding of node.room.bindings(shape)) {
      node.room.charge(shape, binding, 1);
      const stranded = this.stranded(node);
      node.room.charge(shape, binding, -1);
      if (!best || stranded < best.stranded) best = { binding, stranded };
    }
    return best!;
  }

  private stranded(node: Node): number {
    let sum = 0;
    for (const demand of this.demandsOn(node)) sum += strandedIn(node.room, demand);
    return sum;
  }

  private demandsOn(node: Node): Demand[] {
    let demands = this.byDescription.get(node.description);
    if (demands) return demands;
    const key = JSON.stringify(node.description.attributes ?? {});
    demands = this.byAttributes.get(key) ?? this.demands.map((demand) => narrowed(demand, node));
    this.byAttributes.set(key, demands);
    this.byDescription.set(node.description, demands);
    return demands;
  }
}
