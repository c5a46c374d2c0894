import type { Hold, Node, Task } from '#core/cluster/entities';
import { runsOf } from '#core/cluster/runs';
import { precedes } from '#core/collections/rank';
import type { Room } from '#core/resources/room';
import { deviceNodesLast, hasOtherDevice } from './choice/device-nodes';
import { holdRankOf } from './holds/node-to-hold';
import { type Requirements, roomOnceEmpty } from './requirements';
import { type Spot, mostOn, spotsOn } from './spots';
import type { GrantStep, GrantingStep, SchedulingStep } from './step';

/** How many containers of a task are placed in one step. */
export function copiesOf({ record, pending }: Task): number {
  return record.gang ? pending : 1;
}

/** The holds that are granted or ended together: all of a gang's, or else just this one. */
export const holdSetOf = (hold: Hold): Hold[] => (hold.task.record.gang ? hold.task.holds : [hold]);

/** These holds, and all that end together with one of them. */
export function withHoldSets(holds: Hold[]): Hold[] {
  return [...new Set(holds.map((hold) => holdSetOf(hold)[0]!))].flatMap(holdSetOf);
}

/**
 * The grants for these spots. Each ends one of the task's holds while there are any, preferably one on the same
 * node.
 */
export function grantsOn(task: Task, spots: Spot[], holds = task.holds): GrantingStep {
  const left = [...holds];
  const byNode = new Map<Node, Hold[]>(spots.map(({ node }) => [node, []]));
  for (const hold of holds) byNode.get(hold.node)?.push(hold);
  const met = new Set<Hold>();
  const takeLast = (list: Hold[]): Hold | undefined => {
    let hold = list.pop();
    while (hold && met.has(hold)) hold = list.pop();
    if (hold) met.add(hold);
    return hold;
  };
  const grants = spots.map(({ node, binding }): GrantStep => {
    const hold = takeLast(byNode.get(node)!) ?? takeLast(left);
    return { kind: 'grant', task, node, binding, hold };
  });
  return grants.length === 1 ? grants[0]! : { kind: 'grant-gang', grants };
}

/** How many of a step's grants are on a node with a device that they do not use. */
export function grantsBesideOtherDevices(step: SchedulingStep): number {
  const grants = step.kind === 'grant-gang' ? step.grants : step.kind === 'grant' ? [step] : [];
  return grants.filter(({ node, task }) => hasOtherDevice(node, task.shape)).length;
}

/**
 * Where a whole gang could run once enough has ended: first where there is room now, then on the nodes with the
 * most free. A gang holds all its spots or none, and leaves room for the holds that are `ahead` of it. An older hold is
 * met first or yields, so two gangs cannot deadlock.
 *
 * If the nodes without other devices can run it alone, it holds only those, unless it names nodes or racks or its holds
 * have stalled. It still starts as soon as it fits anywhere.
 */
export function spotsToHold(
  task: Task,
  requirements: Requirements,
  nodes: Node[],
  ahead: (hold: Hold) => boolean = () => true,
): Spot[] | undefined {
  const { stalls, record, shape } = task;
  const preferred =
    stalls?.nodes.length || record.nodes || record.racks
      ? nodes
      : nodes.filter((node) => !hasOtherDevice(node, shape));
  return (
    (preferred.length < nodes.length ? spotsToHoldOn(task, requirements, preferred, ahead) : undefined) ??
    spotsToHoldOn(task, requirements, nodes, ahead)
  );
}

function spotsToHoldOn(
  task: Task,
  requirements: Requirements,
  nodes: Node[],
  ahead: (hold: Hold) => boolean,
): Spot[] | undefined {
  const [{ shape }, count] = [requirements, task.pending];
  const later = new Map<Node, Room>();
  const roomOf = (node: Node): Room => {
    let room = later.get(node);
    if (room) return room;
    later.set(node, (room = roomOnceEmpty(node)));
    for (const kept of [...runsOf(node.holds).filter(({ first }) => ahead(first)), ...runsOf(node.reserved)])
      room.charge(kept.shape, kept.binding, kept.count);
    return room;
  };
  if (mostOn(requirements, nodes, count, roomOf) < count) return undefined;
  const free = spotsOn(requirements, deviceNodesLast(nodes, shape), count);
  for (const { node, binding } of free) roomOf(node).charge(shape, binding, 1);
  const taken = new Set(requirements.onePerNode ? free.map(({ node }) => node) : []);
  const emptiestFirst = nodes
    .filter((node) => !taken.has(node))
    .map((node) => ({ node, rank: holdRankOf(task, requirements, node) }))
    .sort((a, b) => (precedes(a.rank, b.rank) ? -1 : 1));
  const rest = spotsOn(
    requirements,
    emptiestFirst.map(({ node }) => node),
    count - free.length,
    roomOf,
  );
  return free.length + rest.length === count ? [...free, ...rest] : undefined;
}
