import type { Gate, HoldEnding } from '#contracts';
import { limits } from '#contracts/wire';
import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { App, Hold, LimitHold, Queue, Task } from '#core/cluster/entities';

import type { Reservation, ReservedRoom } from '#core/cluster/reservations';
import { nextAttempt } from '#core/cluster/tasks';
import { hasParallelLimit } from '#core/placement/rules/parallel-limit';
import { gangPortFor } from '#core/placement/gang-port';
import { type TaskLimit, guaranteeToHold } from '#core/placement/rules/limit-hold';
import { overTotal } from '#core/placement/rules/queue-max';
import type { Spot } from '#core/placement/spots';
import { type GrantStep, type SchedulingStep, taskOf } from '#core/placement/step';
import type { QueueSettings } from '#core/queues/tree';
import type { Shape } from '#core/resources/shape';

export function endHold(
  draft: Draft,
  { seq, task, node }: Hold,
  reason: HoldEnding,
  pauses = reason === 'stalled',
): void {
  const pause = pauses ? draft.state.config.holds.lapse : undefined;
  draft.emit({
    type: 'hold.ended',
    cause: seq,
    app: task.app.id,
    task: task.record.name,
    node: node.id,
    reason,
    pause,
  });
}

function holdLimit(draft: Draft, { task, account, limit }: TaskLimit, kind: number): void {
  draft.emit({
    type: 'limit.held',
    cause: task.setAt,
    app: task.app.id,
    task: task.record.name,
    limit,
    queue: account.queue.path,
    resource: draft.state.kinds.list[kind]!.name,
  });
}

function releaseLimit(draft: Draft, { seq, task }: LimitHold, reason: HoldEnding): void {
  const pause = reason === 'stalled' ? draft.state.config.holds.lapse : undefined;
  draft.emit({ type: 'limit.released', cause: seq, app: task.app.id, task: task.record.name, reason, pause });
}

/** A large gang waits on behind what has passed it. Placing its holds anew for each such ask would flood the log. */
function staysWhenPassed({ task, claim }: Hold): boolean {
  return !claim && task.record.gang === true && task.pending > limits.yieldingGang;
}

/**
 * Ends holds in favour of an ask in `leaf`. A task that loses its room to another queue holds its own queue's guarantee.
 * Those in `pausing` hold no node for `holds.lapse`.
 */
export function yieldHolds(draft: Draft, holds: Hold[], leaf: Queue, pausing?: ReadonlySet<Task>): void {
  const ending = holds.filter((hold) => pausing?.has(hold.task) || !staysWhenPassed(hold));
  const losers = new Set(ending.map(({ task }) => task).filter(({ app }) => app.queue !== leaf));
  for (const hold of ending) endHold(draft, hold, 'yielded', pausing?.has(hold.task));
  for (const task of losers) {
    const held = guaranteeToHold(draft.state, task, draft.nowMs);
    if (held) holdLimit(draft, held, held.resource);
  }
}

function grant(draft: Draft, { task, node, binding, hold, backfill }: GrantStep): void {
  const { index, attempt } = nextAttempt(task);
  const { gang, command } = task.record;
  draft.state.expectedApp = task.app;
  draft.emit({
    type: 'container.granted',
    cause: task.setAt,
    app: task.app.id,
    task: task.record.name,
    index,
    attempt,
    node: node.id,
    devices: binding,
    hold: hold?.seq,
    backfill,
    port: gang && command && index === 0 ? gangPortFor(draft.state.seq + 1, node) : undefined,
  });
}

/**
 * `claim` is the position of the preemption that makes the room. The holds of claims and gangs never count as
 * usage, nor does one that would take the partition past its total.
 */
export function placeHold(draft: Draft, task: Task, { node, binding }: Spot, claim?: number): void {
  const { state } = draft;
  const counted =
    state.config.holds.counted &&
    claim === undefined &&
    !task.record.gang &&
    !overTotal(state, accountOf(node.partition, state.root), task.shape.vector);
  draft.emit({
    type: 'hold.placed',
    cause: claim ?? task.setAt,
    app: task.app.id,
    task: task.record.name,
    node: node.id,
    devices: binding,
    counted: counted || undefined,
    stalls: task.stalls?.count ?? 0,
  });
}

export function reserveRoom(
  draft: Draft,
  reservation: Reservation,
  shape: Shape,
  { node, binding }: Spot,
  claim?: number,
): void {
  const cause = claim ?? reservation.changed;
  draft.emit({
    type: 'room.reserved',
    cause,
    reservation: reservation.id,
    node: node.id,
    resources: shape.amounts,
    devices: binding,
  });
}

function releaseRooms(draft: Draft, rooms: ReservedRoom[], reason: 'used' | 'unwanted'): void {
  for (const { seq, reservation, node } of rooms) {
    draft.emit({ type: 'room.released', cause: seq, reservation: reservation.id, node: node.id, reason });
  }
}

/** The gate that an app waits at after the limits on parallel apps, if any. */
function masterGate({ config }: Cluster, leaf: QueueSettings, hasMaster: boolean): Gate | undefined {
  const limited = leaf.masterLimit !== undefined || leaf.written.partitions !== undefined;
  return hasMaster && limited && config.masterLimitOf === 'reach' ? 'master-limit' : undefined;
}

/** The gate that an app waits at first, once it waits for no other app. */
export function firstGate(
  state: Cluster,
  leaf: QueueSettings,
  user: string,
  hasMaster: boolean,
): Gate | undefined {
  return hasParallelLimit(state.config, leaf, user) ? 'app-limit' : masterGate(state, leaf, hasMaster);
}

function admit(draft: Draft, app: App): void {
  const gate =
    app.gate === 'app-limit'
      ? masterGate(draft.state, app.queue!.settings, app.master !== undefined)
      : undefined;
  draft.emit({ type: 'app.admitted', cause: app.seq, app: app.id, gate });
}

export function applyStep(draft: Draft, step: SchedulingStep): void {
  if ('yielding' in step && step.yielding) yieldHolds(draft, step.yielding, taskOf(step)!.app.queue!);
  switch (step.kind) {
    case 'grant':
      return grant(draft, step);
    case 'hold':
      return step.spots.forEach((spot) => placeHold(draft, step.task, spot));
    case 'grant-gang':
      return step.grants.forEach((member) => grant(draft, member));
    case 'reserve':
      return step.spots.forEach((spot) => reserveRoom(draft, step.reservation, step.shape, spot));
    case 'release':
      return releaseRooms(draft, step.rooms, 'unwanted');
    case 'use-reserved-room':
      releaseRooms(draft, step.rooms, 'used');
      return applyStep(draft, step.grant);
    case 'admit':
      return admit(draft, step.app);
    case 'hold-limit':
      return holdLimit(draft, step, step.resource);
    case 'release-limits':
      return step.holds.forEach((hold) => releaseLimit(draft, hold, step.reason));
    case 'end-holds':
      for (const { hold, reason } of step.endings) endHold(draft, hold, reason);
  }
}
