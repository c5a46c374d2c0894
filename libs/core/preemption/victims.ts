import type { Justification } from '#contracts';
import type { App, Container, Node, Task } from '#core/cluster/entities';
import { type Rank, precedes } from '#core/collections/rank';
import { runsOverdrawn } from '#core/placement/rules/budget';
import type { Spot } from '#core/placement/spots';
import { memoryKind } from '#core/resources/vector';
import type { StarvedAsk } from './ask';
import type { PreemptionPolicy } from './policies/policy';
import type { Projection } from './projection';

/** What is preempted as a unit: one container, or all the running members of a gang. */
export type Victim = Container[];

const gangsByApp = new WeakMap<App, { changed: number; running: Map<Task, Victim> }>();

/** A gang's running members, oldest first. They are found for all of an app's gangs at once, and kept until it changes. */
export function runningOf(gang: Task): Victim {
  const { app } = gang;
  let gangs = gangsByApp.get(app);
  if (gangs?.changed !== app.changed) {
    const running = new Map<Task, Victim>(app.tasks.map((task) => [task, []]));
    for (const container of app.containers.after(0))
      if (container.state === 'running' && container.task.record.gang)
        running.get(container.task)!.push(container);
    for (const members of running.values()) members.sort((a, b) => a.seq - b.seq);
    gangsByApp.set(app, (gangs = { changed: app.changed, running }));
  }
  return gangs.running.get(gang)!;
}

export function asVictims(containers: Iterable<Container>): Victim[] {
  const victims = new Map<object, Victim>();
  for (const container of containers) {
    const { task } = container;
    const key = task.record.gang ? task : container;
    if (!victims.has(key)) victims.set(key, task.record.gang ? runningOf(task) : [container]);
  }
  // A gang whose members are all stopping has nothing left to take.
  return [...victims.values()].filter(({ length }) => length > 0);
}

export const isRankedByUse = ({ queue }: App): boolean => queue!.settings.order !== 'fifo';

export function victimRank(projection: Projection, container: Container): Rank {
  const { task, account, seq } = container;
  const { app, ordinal } = task;
  const byUse = isRankedByUse(app) ? -projection.usedBy(app)[memoryKind]! : 0;
  const atHome = Number(account!.leaf === task.account!.leaf && !runsOverdrawn(container));
  return [Number(task === app.master), app.priority, 1, atHome, byUse, -app.seq, -ordinal, -seq];
}

/**
 * The cost of a set of victims; lower is taken first. In order: no masters, the lowest priority, the fewest
 * containers, borrowers of a shared partition and work past its budget,
 * in a fair leaf the app that uses most, and the youngest.
 */
export function victimSetRank(projection: Projection, victims: Victim[]): Rank {
  let worst: Rank = [0, -Infinity, 0, -Infinity, 0, 0, 0, 0];
  for (const victim of victims) {
    const [before, rank] = [worst, victimRank(projection, victim[0]!)];
    if (precedes(before, rank, 3)) worst = rank;
    worst[0] = Math.max(before[0]!, rank[0]!);
    worst[1] = Math.max(before[1]!, rank[1]!);
    worst[2] = before[2]! + victim.length;
  }
  return worst;
}

export function inVictimOrder(projection: Projection, victims: Victim[]): Victim[] {
  const ranked = victims.map((victim) => ({ victim, rank: victimSetRank(projection, [victim]) }));
  return ranked.sort((a, b) => (precedes(a.rank, b.rank) ? -1 : 1)).map(({ victim }) => victim);
}

export function removeVictims(projection: Projection, victims: Victim[]): void {
  for (const victim of victims) for (const container of victim) projection.remove(container);
}

export function restoreVictims(projection: Projection, victims: Victim[]): void {
  for (const victim of victims) for (const container of victim) projection.restore(container);
}

/** Whether the policy allows taking these victims, one after the other. The projection is left as it was. */
export function isJustified(projection: Projection, policy: PreemptionPolicy, victims: Victim[]): boolean {
  let [taken, dropsBelowShare] = [0, 0];
  const lackingFor = victims.map((victim) => policy.lackingOn?.(victim.map(({ node }) => node!)));
  const donors = new Set<object>();
  const justified = victims.every((victim, place) => {
    const lacking = lackingFor[place];
    const again = donors.has(victim[0]!.account!.leaf);
    donors.add(victim[0]!.account!.leaf);
    if (!victim.every((one) => policy.mayTake(one, lacking) || (again && policy.mayTakeMore?.(one, lacking))))
      return false;
    removeVictims(projection, [victim]);
    taken++;
    return (
      !policy.dropsBelowShare(victim[0]!, lacking) || ++dropsBelowShare <= Number(policy.mayDropBelowShare)
    );
  });
  restoreVictims(projection, victims.slice(0, taken));
  return justified;
}

/** Where the whole ask fits on these nodes, one for each container, if it does. */
export function spotsFor(projection: Projection, ask: StarvedAsk, wanted: Spot[]): Spot[] | undefined {
  if (projection.capOn(ask) || projection.overfills(ask)) return undefined;
  const spots: Spot[] = [];
  for (const { node, binding } of wanted) {
    const spot = projection.spotOn(ask, node, binding);
    if (!spot) break;
    projection.place(ask, spot, 1);
    spots.push(spot);
  }
  for (const spot of spots) projection.place(ask, spot, -1);
  return spots.length === wanted.length ? spots : undefined;
}

/** Whether an ask that fitted on all its spots still does, now that a victim is back. Only that victim's nodes can differ. */
function fitsBeside(
  projection: Projection,
  ask: StarvedAsk,
  byNode: Map<Node, Spot[]>,
  victim: Victim,
): boolean {
  const { shape } = ask.requirements;
  const nodes = [...new Set(victim.map(({ node }) => node!))].filter((node) => byNode.has(node));
  if (shape.devices.length > 0)
    return (
      spotsFor(
        projection,
        ask,
        nodes.flatMap((node) => byNode.get(node)!),
      ) !== undefined
    );
  if (projection.capOn(ask) || projection.overfills(ask)) return false;
  return nodes.every((node) => {
    const [room, others] = [projection.roomOf(node), byNode.get(node)!.length - 1];
    room.charge(shape, undefined, others);
    const fits = projection.hasRoom(ask, node);
    room.charge(shape, undefined, -others);
    return fits;
  });
}

/**
 * The victims that the ask cannot do without; the most important are spared first. Undefined if it does not fit
 * even with all of them gone. The projection is left as it was.
 */
export function neededVictims(
  projection: Projection,
  ask: StarvedAsk,
  spots: Spot[],
  victims: Victim[],
): Victim[] | undefined {
  const ordered = inVictimOrder(projection, victims);
  removeVictims(projection, ordered);
  const fits = spotsFor(projection, ask, spots) !== undefined;
  const byNode = new Map<Node, Spot[]>(spots.map(({ node }) => [node, []]));
  for (const spot of spots) byNode.get(spot.node)!.push(spot);
  const kept = ordered.toReversed().filter((victim) => {
    restoreVictims(projection, [victim]);
    if (!fits || fitsBeside(projection, ask, byNode, victim)) return false;
    removeVictims(projection, [victim]);
    return true;
  });
  restoreVictims(projection, kept);
  return fits ? kept.reverse() : undefined;
}

/** Applies a plan that fits to the projection. Returns the spots that the ask gets. */
export function applyPlan(
  projection: Projection,
  ask: StarvedAsk,
  wanted: Spot[],
  victims: Victim[],
): Spot[] {
  removeVictims(projection, victims);
  const spots = spotsFor(projection, ask, wanted)!;
  for (const spot of spots) projection.place(ask, spot, 1);
  projection.touch([...spots, ...victims.flat()]);
  return spots;
}

/** The figures for the log. Call it before the victims are removed from the projection. */
export function justificationOf(
  { state }: Projection,
  policy: PreemptionPolicy,
  victims: Victim[],
): Justification {
  const donors = victims.map(([first]) => policy.donor(first!));
  const distinct = new Map(donors.map((donor) => [`${donor.queue} ${donor.user} ${donor.app}`, donor]));
  return {
    reason: policy.reason,
    configVersion: state.configVersion,
    starved: policy.starved,
    donors: [...distinct.values()],
  };
}
