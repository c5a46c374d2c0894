import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Refusal } from '#contracts/wire';
import { Bus } from '#runtime/replica/ports';
import type { ReadOptions } from '#runtime/replica/reads';
import { Replica } from '#runtime/replica/replica';
import { SchedulingTask } from './scheduling-task';

const settleMs = 10_000;

/** What the scheduler's leader does unasked: it places work, keeps deadlines, retires history and wakes nodes. */
@Injectable()
export class SchedulingLoop implements OnModuleInit {
  /** Nodes that have reported to this copy. Those and agents are woken; one that only holds leases is not. */
  readonly reporters = new Set<string>();
  /** Holds a read back until nothing more can be placed. The read must still call `requireSettled`. */
  readonly onceSettled: ReadOptions = {
    until: () => this.replica.isPaused('scheduler') || this.isSettled(),
    waitMs: settleMs,
  };
  /** Likewise, and until the containers of ended apps and nodes have ended. The read must call `requireIdle`. */
  readonly onceIdle: ReadOptions = {
    until: () => this.replica.isPaused('scheduler') || (this.isSettled() && !this.hasLeftovers()),
    waitMs: settleMs,
  };
  private task: SchedulingTask | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    const { replica, bus, reporters } = this;
    replica.runAsLeader(
      'scheduler',
      (state) => (this.task = new SchedulingTask(state, replica, bus, reporters)),
    );
  }

  /** The time as of which it last looked for something to place. */
  get nowMs(): number {
    return this.task?.cycle.planner.placer.nowMs ?? 0;
  }

  /** Call it inside a read only. */
  requireSettled(): void {
    if (this.replica.isPaused('scheduler'))
      throw new Refusal(
        'internal',
        "Scheduling met a fault in Allot, and is paused; the scheduler's log has the details.",
      );
    if (!this.isSettled())
      throw new Refusal('unavailable', 'The scheduler is still placing work; ask again.');
  }

  /** Call it inside a read only. */
  requireIdle(): void {
    this.requireSettled();
    if (this.hasLeftovers())
      throw new Refusal(
        'unavailable',
        'The scheduler is still ending containers or settling dependents; ask again.',
      );
  }

  private hasLeftovers(): boolean {
    return this.task?.cycle.leftovers.nextAtMs === 0 || this.task?.cycle.dependents.nextAtMs === 0;
  }

  private isSettled(): boolean {
    const { task, replica } = this;
    return (
      task !== undefined && replica.uncommittedState.watchers.includes(task) && !task.cycle.planner.next()
    );
  }
}
