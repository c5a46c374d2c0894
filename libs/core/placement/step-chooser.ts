import type { Cluster } from '#core/cluster/cluster';
import type { Partition, Task } from '#core/cluster/entities';
import { nodesOf } from '#core/cluster/runs';
import { grantsBesideOtherDevices } from './gangs';
import { nextBackfilled } from './holds/backfill';
import type { HoldTracker } from './holds/hold-tracker';
import { limitHoldBefore, userMaxHoldBefore } from './holds/limit-holds';
import { nextPassing } from './holds/passing';
import { holdBeforeGrant, nextSecondHold } from './holds/second-hold';
import type { AskOrder } from './order';
import type { PendingAskIndex } from './pending/pending-ask-index';
import type { QueueWalk } from './pending/queue-walk';
import { capsOf } from './rules/user-max';
import { type SchedulingStep, taskOf } from './step';

/** The placer's indexes, which it keeps up to date. */
export interface PlacementIndexes {
  readonly nowMs: number;
  readonly walks: readonly QueueWalk[];
  readonly own: ReadonlyMap<Partition, PendingAskIndex>;
  readonly holdTracker: HoldTracker;
  orderIn(partition: Partition): AskOrder;
}

/** The walk, a hold that has its room, and an ask that may pass a hold each offer a step. This picks by the one order. */
export class StepChooser {
  constructor(
    private readonly state: Cluster,
    private readonly indexes: PlacementIndexes,
  ) {}

  /**
   * Held room goes to the first ask that may pass its holder, and else to the holder. Free room goes to the first ask
   * of the walk.
   */
  inOrder(): SchedulingStep | undefined {
    if (this.state.holds.size === 0) return this.walked();
    const { walks, holdTracker } = this.indexes;
    for (const walk of walks) {
      const step = walk.askIndex.borrowing ? undefined : this.passingOrBefore(walk);
      if (step) return step;
    }
    const fulfilled = holdTracker.nextFulfilled();
    if (!fulfilled) return this.walked();
    return this.aheadForFreeDevices(fulfilled) ?? this.awayFromOtherDevices(fulfilled) ?? fulfilled;
  }

  /** A second hold or a backfill. These searches are costly, so call it only when nothing else can be placed. */
  onKeptRoom(): SchedulingStep | undefined {
    const reserved = [...this.state.reservations.values()]
      .flatMap(({ rooms }) => (rooms.length > 0 ? nodesOf(rooms) : []))
      .sort((a, b) => a.reserved[0]!.seq - b.reserved[0]!.seq);
    for (const { askIndex } of this.indexes.walks) {
      if (askIndex.borrowing) break;
      const held = askIndex.heldNodes();
      const kept = [...new Set([...held, ...reserved])].filter(
        (node) => node.partition === askIndex.partition && askIndex.isEligible(node),
      );
      if (kept.length === 0) continue;
      const order = this.indexes.orderIn(askIndex.partition);
      const step = nextSecondHold(askIndex, order, held) ?? nextBackfilled(askIndex, order, kept);
      if (step) return step;
    }
    return undefined;
  }

  /**
   * The hold that an ask must get before one behind it is granted. Room that is lent by a shared partition counts toward
   * no queue's maximum, and a claim's was checked when it was made.
   */
  holdBefore(step: SchedulingStep): SchedulingStep | undefined {
    const grant = step.kind === 'grant-gang' ? step.grants[0] : step.kind === 'grant' ? step : undefined;
    if (!grant || grant.hold?.claim) return undefined;
    const underUserMax = this.holdUnderUserMax(grant.task);
    if (underUserMax || grant.task.account!.leaf.partition !== grant.node.partition) return underUserMax;
    const askIndex = this.withOverdueAsks(grant.node.partition);
    if (!askIndex) return undefined;
    const order = this.indexes.orderIn(askIndex.partition);
    return holdBeforeGrant(askIndex, order, grant.task) ?? limitHoldBefore(askIndex, order, grant.task);
  }

  /** The hold under a limit that an ask must get before room is claimed for a task behind it. */
  holdBeforeClaim(task: Task): SchedulingStep | undefined {
    const askIndex = this.withOverdueAsks(task.account!.leaf.partition);
    return (
      this.holdUnderUserMax(task) ??
      (askIndex && limitHoldBefore(askIndex, this.indexes.orderIn(askIndex.partition), task))
    );
  }

  private holdUnderUserMax(grantee: Task): SchedulingStep | undefined {
    if (capsOf(grantee.app).length === 0) return undefined;
    for (const { askIndex } of this.indexes.walks) {
      const { partition, borrowing } = askIndex;
      if (borrowing || !this.withOverdueAsks(partition)) continue;
      const step = userMaxHoldBefore(askIndex, this.indexes.orderIn(partition), grantee);
      if (step) return step;
    }
    return undefined;
  }

  private withOverdueAsks(partition: Partition): PendingAskIndex | undefined {
    const askIndex = this.indexes.own.get(partition);
    if (!askIndex || askIndex.root.overdue.size === 0) return undefined;
    askIndex.refresh(this.indexes.nowMs);
    return askIndex;
  }

  private walked(): SchedulingStep | undefined {
    for (const walk of this.indexes.walks) {
      const step = walk.next(this.indexes.nowMs);
      if (step) return step;
    }
    return undefined;
  }

  /** If an ask may pass a hold: its grant, or the step of an ask that is not behind it and needs no such favour. */
  private passingOrBefore(walk: QueueWalk): SchedulingStep | undefined {
    const { askIndex } = walk;
    const { nowMs, holdTracker } = this.indexes;
    askIndex.refresh(nowMs);
    const order = this.indexes.orderIn(askIndex.partition);
    const passing = nextPassing(askIndex, order);
    if (!passing) return undefined;
    const passer = taskOf(passing)!;
    const goesFirst = (step: SchedulingStep): boolean =>
      taskOf(step) === passer ? step.kind !== 'hold' : order.comesBefore(taskOf(step)!, passer);
    const walked = walk.next(nowMs);
    if (walked && goesFirst(walked)) return walked;
    const fulfilled = holdTracker.nextFulfilled();
    const isHere = fulfilled && taskOf(fulfilled)?.account!.leaf.partition === askIndex.partition;
    return isHere && goesFirst(fulfilled) ? fulfilled : passing;
  }

  /** A hold may be met on other device instances than it held. Those were free, so an ask before it goes first. */
  private aheadForFreeDevices(fulfilled: SchedulingStep): SchedulingStep | undefined {
    if (fulfilled.kind !== 'grant' || fulfilled.hold!.claim || fulfilled.binding === fulfilled.hold!.binding)
      return undefined;
    const { partition } = fulfilled.node;
    const { walks, nowMs } = this.indexes;
    const step = walks.find(({ askIndex }) => askIndex.partition === partition)?.next(nowMs);
    const isGrant = step?.kind === 'grant' || step?.kind === 'grant-gang';
    const rival = isGrant ? taskOf(step)! : fulfilled.task;
    return rival !== fulfilled.task && this.indexes.orderIn(partition).comesBefore(rival, fulfilled.task)
      ? step
      : undefined;
  }

  /**
   * A GPU node that CPU-only work holds may gain its room in the same commit as a CPU node. The holder takes the CPU
   * node if it is first in the order for that room.
   */
  private awayFromOtherDevices(fulfilled: SchedulingStep): SchedulingStep | undefined {
    const beside = grantsBesideOtherDevices(fulfilled);
    const step = beside > 0 ? this.walked() : undefined;
    const isSameAsk = step?.kind === fulfilled.kind && taskOf(step) === taskOf(fulfilled);
    return isSameAsk && grantsBesideOtherDevices(step) < beside ? step : undefined;
  }
}
