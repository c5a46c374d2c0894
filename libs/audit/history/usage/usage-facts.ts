import { type ClockSet, type EndReason, type Event, type GpuTime, type Usage, ignoreEvent } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { App, Container } from '#core/cluster/entities';
import { gpuSecondsOf, measuredUntilMs } from '#core/cluster/gpu-use';
import { findContainer, liveContainersOf } from '#core/cluster/lookup';
import type { ReadonlyVector } from '#core/resources/vector';

/** Who is charged, as an app stood at the time. */
export interface Payer {
  queuePath: string;
  user: string;
  workflow: string | undefined;
}

export interface Ending {
  startedAtMs: number;
  reason: EndReason;
  usage: Usage | undefined;
}

/** A container held its resources for a time. `ending` is set if it then ended in a way that is counted. */
export interface Held extends Payer {
  type: 'held';
  vector: ReadonlyVector;
  sinceMs: number;
  untilMs: number;
  ending: Ending | undefined;
}

/** GPU-seconds that were measured from `measuredSinceMs` on. The payer answers for the time from `sinceMs` on. */
export interface GpusMeasured extends Payer {
  type: 'gpus';
  seconds: GpuTime;
  measuredSinceMs: number;
  sinceMs: number;
  untilMs: number;
}

/** An app got its first container. */
interface Waited extends Payer {
  type: 'waited';
  waitedMs: number;
}

/** It refers to nothing that changes, so it can be kept, and summed later. */
export type UsageFact = Held | GpusMeasured | Waited;

/** Events that change neither what a container uses nor who is charged for it. */
// prettier-ignore
type NotMetered =
  | 'budget.opened' | 'budget.renewed' | 'budget.carried' | 'budget.reached'
  | 'config.applied' | 'credential.issued' | 'credential.revoked' | 'queue.created' | 'queue.removed'
  | 'node.registered' | 'node.assigned' | 'node.draining' | 'node.drained' | 'node.revived'
  | 'maintenance.planned' | 'maintenance.started' | 'maintenance.ended'
  | 'node.lost' | 'node.removed' | 'app.submitted' | 'app.admitted' | 'app.ended' | 'app.erased'
  | 'container.entered'
  | 'container.idle' | 'container.cleared'
  | 'node.silent' | 'app.paused' | 'app.resumed' | 'retry.due'
  | 'task.ready'
  | 'task.added' | 'task.changed' | 'task.waiting' | 'hold.placed' | 'hold.ended'
  | 'limit.held' | 'limit.released'
  | 'container.stopping' | 'container.warned' | 'container.spared'
  | 'container.stuck'
  | 'preemption.proposed' | 'preemption.accepted' | 'preemption.rejected' | 'preemption.withdrawn'
  | 'reservation.created' | 'reservation.updated' | 'reservation.started' | 'reservation.recurred'
  | 'rules.changed' | 'clock.stepped'
  | 'reservation.ended' | 'room.reserved' | 'room.released' | 'log.restored' | 'history.retired';

/** Tells what the events mean for usage from a time on, while a state is folded forward. */
export class UsageObserver {
  /** Up to then, a moved app's containers have been charged to its earlier queue. */
  private movedAtMs = new WeakMap<App, number>();
  /** Up to then, a container has been charged for what it implied before its node changed. */
  private resizedAtMs = new WeakMap<Container, number>();

  constructor(
    private readonly state: Cluster,
    private fromMs: number,
    private readonly tell: (fact: UsageFact) => void,
  ) {}

  /** Call just before the state evolves by the event. One that cannot have happened is left to `evolve` to refuse. */
  observe(event: Event, atMs: number): void {
    switch (event.type) {
      case 'container.ended': {
        const container = findContainer(this.state, event.container);
        if (!container) return;
        const { reason, usage } = event;
        const counts = usage !== undefined || reason === 'preempted' || reason === 'out-of-memory';
        this.charge(
          container,
          atMs,
          counts ? { startedAtMs: container.startedAtMs, reason, usage } : undefined,
        );
        if (event.gpuTime) this.countGpuTime(container, event.gpuTime, atMs);
        return;
      }
      case 'container.granted': {
        const app = this.state.apps.get(event.app);
        if (!app || app.startedAtMs !== undefined) return;
        const { queuePath, user, submission, submittedAtMs } = app;
        return this.tell({
          type: 'waited',
          queuePath,
          user,
          workflow: submission.workflow,
          waitedMs: atMs - submittedAtMs,
        });
      }
      case 'gpus.measured':
        for (const time of event.containers) {
          const container = findContainer(this.state, time.container);
          if (container) this.countGpuTime(container, time, atMs);
        }
        return;
      case 'app.updated': {
        const app = this.state.apps.get(event.app);
        if (!app || event.queue === app.queuePath) return;
        for (const container of liveContainersOf(app)) this.charge(container, atMs);
        this.movedAtMs.set(app, atMs);
        return;
      }
      case 'node.changed':
        for (const container of this.state.nodes.get(event.node)?.containers ?? []) {
          if (!container.binding) continue;
          this.charge(container, atMs);
          this.resizedAtMs.set(container, atMs);
        }
        return;
      case 'clock.set':
        return this.startAgain(event, atMs);
      default:
        return ignoreEvent<NotMetered>(event.type);
    }
  }

  /** Tells of what still runs, and changes nothing. */
  tellRunning(untilMs: number, tell = this.tell): void {
    for (const node of this.state.nodes.values())
      for (const container of node.containers) tell(this.heldBy(container, untilMs));
  }

  /** Charges what runs up to a setting of the log's time, and counts from the new time on. */
  private startAgain({ byMs, after }: ClockSet, atMs: number): void {
    for (const node of this.state.nodes.values()) {
      for (const container of node.containers) {
        const isRight = this.chargedUntilMs(container) <= (after?.atMs ?? -Infinity);
        this.charge(container, isRight ? atMs : atMs - byMs);
      }
    }
    [this.fromMs, this.movedAtMs, this.resizedAtMs] = [atMs, new WeakMap(), new WeakMap()];
  }

  private chargedUntilMs(container: Container): number {
    return Math.max(
      this.fromMs,
      container.startedAtMs,
      this.movedAtMs.get(container.task.app) ?? 0,
      this.resizedAtMs.get(container) ?? 0,
    );
  }

  private countGpuTime(container: Container, time: GpuTime, untilMs: number): void {
    const { app } = container.task;
    const measuredSinceMs = measuredUntilMs(container);
    this.tell({
      type: 'gpus',
      queuePath: app.queuePath,
      user: app.user,
      workflow: app.submission.workflow,
      seconds: gpuSecondsOf(this.state, container, time),
      measuredSinceMs,
      sinceMs: Math.max(measuredSinceMs, this.fromMs, this.movedAtMs.get(app) ?? 0),
      untilMs,
    });
  }

  private charge(container: Container, untilMs: number, ending?: Ending): void {
    this.tell(this.heldBy(container, untilMs, ending));
  }

  private heldBy(container: Container, untilMs: number, ending?: Ending): Held {
    const { queuePath, user, submission } = container.task.app;
    const sinceMs = this.chargedUntilMs(container);
    return {
      type: 'held',
      queuePath,
      user,
      workflow: submission.workflow,
      vector: container.shape.vector,
      sinceMs,
      untilMs,
      ending,
    };
  }
}
