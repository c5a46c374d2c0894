import type { NodeDescription } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Node, Task } from '#core/cluster/entities';
import { takesWork } from '#core/cluster/nodes';
import { isAdmin } from '#core/cluster/people';
import { restrictionKeyOf } from '#core/cluster/restrictions';
import type { Room } from '#core/resources/room';
import type { Shape } from '#core/resources/shape';
import type { ReadonlyVector } from '#core/resources/vector';
import { setOf } from './name-sets';
import { closesAtMs, onInstancesOpenAfter, outlastedBy } from './rules/maintenance';
import { withinMaxAllocation } from './rules/max-allocation';
import { closesNodes, isClosedTo, ownKeyOf } from './rules/one-per-node';

/** What a task needs of a node. Tasks with the same `requirementsKey` fit on exactly the same nodes. */
export interface Requirements {
  shape: Shape;
  /** The shape's vector, less the kinds that need not fit. */
  counted: ReadonlyVector;
  agent: boolean;
  features: string[];
  /** Whose command it is, if a node may refuse it: an admin's runs anywhere. */
  user: string | undefined;
  attributes: [string, string[]][];
  avoid: ReadonlySet<string> | undefined;
  onePerNode: boolean;
  /** The task, if the nodes on which it runs are closed to it. Which nodes match then changes with its containers. */
  apart: Task | undefined;
  /** It may not have a node or an instance whose maintenance starts at or before this time. `maintenanceKeyOf` is its key. */
  outlastsMs: number | undefined;
}

export function requirementsKey(task: Task): string {
  const { app, shape, record } = task;
  const size = shape.most ? shape.key + JSON.stringify(app.queue?.settings.maxAllocation) : shape.key;
  const restrictions = restrictionKeyOf(record);
  if (!restrictions) return size;
  const own = closesNodes(task) ? ownKeyOf(task) : '';
  return size + JSON.stringify([record.command && app.user]) + restrictions + own;
}

/** For a container that is granted at `startMs`. Whatever places one must say when, since the state's time may be long past. */
export function requirementsOf(state: Cluster, task: Task, startMs = state.atMs): Requirements {
  return outlasting(requirementsAtAnyTime(state, task), outlastedBy(state, task, startMs));
}

/** Without regard to planned maintenance. */
export function requirementsAtAnyTime(state: Cluster, task: Task): Requirements {
  const { app, shape, record } = task;
  const allowed =
    shape.most && app.queue ? withinMaxAllocation(shape, app.queue.settings.maxAllocation) : shape;
  const requirements = requirementsFor(state, allowed, record);
  if (record.command && !isAdmin(state, app.user)) requirements.user = app.user;
  if (closesNodes(task)) requirements.apart = task;
  return requirements;
}

/** The same requirements, for work that could outlast the maintenance windows that start by a time. */
export function outlasting(requirements: Requirements, outlastsMs: number | undefined): Requirements {
  if (outlastsMs === undefined) return requirements;
  return { ...requirements, shape: onInstancesOpenAfter(requirements.shape, outlastsMs), outlastsMs };
}

export function closesTooSoon({ outlastsMs }: Requirements, node: Node): boolean {
  return outlastsMs !== undefined && node.maintenance !== undefined && closesAtMs(node) <= outlastsMs;
}

export function requirementsFor(
  state: Cluster,
  shape: Shape,
  record: Partial<Task['record']> = {},
): Requirements {
  return {
    shape,
    counted: state.config.counted === 'all' ? shape.vector : shape.vectorWithoutVcores,
    agent: record.command === true,
    features: record.features ?? [],
    user: undefined,
    attributes: Object.entries(record.attributes ?? {}),
    avoid: record.avoid && setOf(record.avoid),
    onePerNode: record.onePerNode === true,
    apart: undefined,
    outlastsMs: undefined,
  };
}

export function trusts({ runsFor }: NodeDescription, user: string | undefined): boolean {
  return user === undefined || runsFor === undefined || runsFor.includes(user) || runsFor.includes('*');
}

function runsCommand({ user, features }: Requirements, description: NodeDescription): boolean {
  return (
    description.agent &&
    trusts(description, user) &&
    features.every((feature) => description.features?.includes(feature))
  );
}

/** Whether the node may run such a task at all, whatever its size. */
export function matches(requirements: Requirements, node: Node): boolean {
  const { agent, attributes, avoid, apart } = requirements;
  const { description } = node;
  if (!takesWork(node) || (agent && !runsCommand(requirements, description)) || avoid?.has(node.id))
    return false;
  if (closesTooSoon(requirements, node)) return false;
  for (const [key, allowed] of attributes) {
    const value = description.attributes?.[key];
    if (value === undefined || !(allowed.length > 8 ? setOf(allowed).has(value) : allowed.includes(value)))
      return false;
  }
  return apart === undefined || !isClosedTo(apart, node);
}

export function hasRoom(requirements: Requirements, node: Node): boolean {
  return node.room.fits(requirements.shape, requirements.counted) && matches(requirements, node);
}

/** A node's room once everything on it has ended that can be expected to. */
export function roomOnceEmpty({ room, stuck }: Node): Room {
  const emptied = room.emptied();
  for (const { shape, binding } of stuck) emptied.charge(shape, binding, 1);
  return emptied;
}

/** Whether the node could run such a task once everything on it has ended, except what is stuck. */
export function isLargeEnough(requirements: Requirements, node: Node): boolean {
  return matches(requirements, node) && roomOnceEmpty(node).fits(requirements.shape, requirements.counted);
}

/** Whether the node would match, were it not paused, silent, lacking a feature or closed to the task's user. */
export function isWithheld(requirements: Requirements, node: Node): boolean {
  if (matches(requirements, node)) return false;
  const { features } = requirements;
  const description = { ...node.description, accepting: undefined, runsFor: undefined, features };
  if (requirements.apart && isClosedTo(requirements.apart, node)) return false;
  return matches(requirements, { ...node, silent: false, description });
}

/** The nodes that could hold such a task, and do not take it now. */
export function withheldLargeEnough(requirements: Requirements, nodes: Iterable<Node>): Node[] {
  const { shape, counted } = requirements;
  return [...nodes].filter(
    (node) => isWithheld(requirements, node) && node.room.emptied().fits(shape, counted),
  );
}
