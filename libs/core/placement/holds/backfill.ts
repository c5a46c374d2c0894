import { endsAtMs } from '#core/cluster/claims';
import type { Cluster } from '#core/cluster/cluster';
import type { Hold, Node, Task } from '#core/cluster/entities';
import { type ReservedRoom, startOf } from '#core/cluster/reservations';
import { keptOn, runsOf } from '#core/cluster/runs';
import { deviceNodesLast } from '../choice/device-nodes';
import { blockingLimitOf } from '../diagnosis';
import type { AskOrder } from '../order';
import type { PendingAskIndex } from '../pending/pending-ask-index';
import { hasRoom, requirementsOf } from '../requirements';
import { allowanceOf, onAllowedCards } from '../rules/card-limit';
import { overTotal } from '../rules/queue-max';
import { withoutHeldRoom } from '../spots';
import type { GrantStep } from '../step';

/** When a hold will have its room at the latest, going by the `maxRuntime` of the containers on its node. */
function freeByMs(state: Cluster, { node, task, seq, shape, binding }: Hold): number {
  const { counted } = requirementsOf(state, task);
  const room = node.room.copy();
  // The hold is the last of its run, which is the one that waits longest.
  for (const run of runsOf(node.holds))
    if (run.last.seq >= seq) room.charge(run.shape, run.binding, run.first.seq >= seq ? -run.count : -1);
  let atMs = 0;
  const ending = [...node.containers].filter((container) => endsAtMs(container) < Infinity);
  for (const container of ending.sort((a, b) => endsAtMs(a) - endsAtMs(b))) {
    if (room.fitsAt(shape, counted, binding)) return atMs;
    room.charge(container.shape, container.binding, -1);
    atMs = endsAtMs(container);
  }
  return ending.length === node.containers.size || room.fitsAt(shape, counted, binding) ? atMs : Infinity;
}

/**
 * When the held room on each node will be needed. Zero, which forbids backfill, if that is unknown or may be at any
 * moment.
 */
export class DueTimes {
  private readonly byOwner = new Map<object, number>();
  private readonly byNode = new Map<Node, { heldMs: number; reservedMs: number }>();

  constructor(private readonly state: Cluster) {}

  /**
   * The latest time at which the task's `maxRuntime` may run out there. A command's grace must be over when a
   * reservation starts. A hold is due when others reach their `maxRuntime`, and those have the same grace.
   */
  of(node: Node, { record }: Task): number {
    let due = this.byNode.get(node);
    if (!due) {
      this.byNode.set(node, (due = { heldMs: Infinity, reservedMs: Infinity }));
      for (const { last } of keptOn(node)) {
        if ('task' in last) due.heldMs = Math.min(due.heldMs, this.ofHold(last));
        else due.reservedMs = Math.min(due.reservedMs, this.ofRoom(last));
      }
    }
    const graceMs = record.command ? this.state.config.preemption.grace * 1000 : 0;
    return Math.min(due.heldMs, due.reservedMs - graceMs);
  }

  private ofHold(hold: Hold): number {
    const { task, claim } = hold;
    if (claim) return 0;
    return this.once(task.record.gang ? task : hold, () => {
      const together = task.record.gang ? runsOf(task.holds).map(({ last }) => last) : [hold];
      const atMs = Math.max(...together.map((one) => freeByMs(this.state, one)));
      return atMs < Infinity ? atMs : 0;
    });
  }

  private ofRoom({ reservation }: ReservedRoom): number {
    return this.once(reservation, () => (reservation.state === 'booked' ? startOf(reservation) : 0));
  }

  private once(owner: object, work: () => number): number {
    if (!this.byOwner.has(owner)) this.byOwner.set(owner, work());
    return this.byOwner.get(owner)!;
  }
}

/** A grant for an ask that fits in held room, and whose `maxRuntime` ends before that room will be needed. */
export function nextBackfilled(
  askIndex: PendingAskIndex,
  order: AskOrder,
  nodes: Node[],
): GrantStep | undefined {
  const { state } = askIndex;
  const due = new DueTimes(state);
  const candidates = [...askIndex.fits.satisfiable()]
    .flatMap(({ groups }) => [...groups].map((group) => group.asks.first!))
    .filter(
      ({ task: { holds, record } }) => holds.length === 0 && !record.gang && record.maxRuntime !== undefined,
    )
    .sort((a, b) => order.compare(a.task, b.task));
  for (const { task, group } of candidates) {
    const { fit, queueAsks } = group;
    if (
      blockingLimitOf(order, task, queueAsks.account) ||
      overTotal(state, askIndex.root.account, task.shape.vector)
    )
      continue;
    const asked = onAllowedCards(fit.requirements, 1, allowanceOf(state, task, queueAsks.account));
    if (!asked) continue;
    const node = deviceNodesLast(nodes, task.shape).find(
      (one) =>
        withoutHeldRoom(keptOn(one), () => hasRoom(asked, one)) &&
        fit.isWithinRange(one) &&
        order.nowMs + task.record.maxRuntime! * 1000 <= due.of(one, task),
    );
    if (!node) continue;
    const binding = withoutHeldRoom(keptOn(node), () => node.room.bind(asked.shape));
    return { kind: 'grant', task, node, binding, backfill: true };
  }
  return undefined;
}
