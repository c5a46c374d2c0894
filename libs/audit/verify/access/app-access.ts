import type {
  AppEnded,
  AppSubmitted,
  AppUpdated,
  ClockSet,
  ContainerGranted,
  EventOf,
  TaskRecord,
  TaskSet,
} from '#contracts';
import type { InForce } from '../arithmetic/in-force';
import { isWithheld } from '../arithmetic/withheld';
import type { Booking } from './booking-access';
import {
  type WatchedApp,
  type WatchedContainer,
  type WatchedTask,
  hasGroundToEnd,
  hasGroundToStop,
} from './grounds';
import type { WatchedNode } from './node-access';
import { type Owned, isStopped, mayChangeApp, mayRunIn, maySubmit } from './rights';

/** An app can be erased long after its end. The owners of at least this many ended apps are kept for that. */
const endedAppsKept = 100_000;

const noSuchApp = 'there was no such live app';

function newTask(record: TaskRecord): WatchedTask {
  return { record, leastCount: record.count, running: 0, settled: 0, failed: 0, broken: false };
}

/** Who submitted, changed and ended the live apps and their containers. */
export class AppAccess {
  private readonly apps = new Map<string, WatchedApp>();
  /** By the position of the grant, in which a container's id ends. */
  private readonly containers = new Map<number, WatchedContainer>();
  private lately = new Map<string, Owned>();
  private earlier: Map<string, Owned> | undefined;

  constructor(private readonly now: InForce) {}

  submit(event: AppSubmitted, booking: Booking | undefined, seq: number, atMs: number): string | undefined {
    const { by: user, queue, lifetime } = event;
    const tasks = new Map(event.tasks.map((record) => [record.name, newTask(record)]));
    const master = event.master && newTask(event.master);
    if (master) tasks.set(master.record.name, master);
    const [open, occurrence] = [event.open === true, booking?.occurrence];
    const app = {
      user,
      queue,
      seq,
      sinceMs: atMs,
      lifetime,
      open,
      ended: false,
      running: 0,
      occurrence,
      master,
      tasks,
    };
    this.apps.set(event.app, app);
    if (booking && !mayRunIn(this.now, user, booking))
      return `${user} could not use a reservation of ${booking.user}`;
    return this.entryBreach(user, queue);
  }

  update({ app: id, by, queue }: AppUpdated): string | undefined {
    const app = this.apps.get(id);
    if (!app) return noSuchApp;
    const breach = this.ownerBreach(by, app);
    if (breach || queue === app.queue) return breach;
    Object.assign(app, { queue, occurrence: undefined });
    return this.entryBreach(by, queue);
  }

  setTask({ app: id, by, task: record }: TaskSet): string | undefined {
    const app = this.apps.get(id);
    if (!app) return noSuchApp;
    const task = app.tasks.get(record.name);
    const addsCommands = record.command && record.count > (task?.record.count ?? -1);
    if (task) Object.assign(task, { record, leastCount: Math.min(task.leastCount, record.count) });
    else app.tasks.set(record.name, newTask(record));
    // The first release, whose logs are under rules 1, let administrators add them too.
    if (addsCommands && by !== app.user && this.now.rulesVersion > 1)
      return `${by} added commands, which run as ${app.user}`;
    return this.ownerBreach(by, app);
  }

  end(event: AppEnded, atMs: number): string | undefined {
    const app = this.apps.get(event.app);
    if (!app) return noSuchApp;
    app.ended = true;
    this.apps.delete(event.app);
    if (this.lately.size === endedAppsKept)
      [this.earlier, this.lately] = [this.lately, new Map<string, Owned>()];
    this.lately.set(event.app, { user: app.user, queue: app.queue });
    if (event.by !== undefined) return this.ownerBreach(event.by, app);
    if (hasGroundToEnd(app, event, this.now.config, atMs)) return undefined;
    return `nobody asked for it, and the log shows no ground to end it as ${event.state}`;
  }

  erase(id: string, by: string): string | undefined {
    const app = this.lately.get(id) ?? this.earlier?.get(id);
    if (app) return this.ownerBreach(by, app);
    return this.earlier && !this.apps.has(id) ? undefined : 'no such app had ended';
  }

  /** A grant to an unknown app, task or node is for the audit of grants to report. */
  grant(event: ContainerGranted, node: WatchedNode | undefined, seq: number, atMs: number): void {
    const app = this.apps.get(event.app);
    const task = app?.tasks.get(event.task);
    if (!app || !task || !node) return;
    app.running++;
    task.running++;
    task.broken = false;
    const { maxRuntime } = task.record;
    this.containers.set(seq, { seq, sinceMs: atMs, maxRuntime, stopping: false, app, task, node });
  }

  stop(event: EventOf<'container.stopping' | 'container.ended'>, atMs: number): string | undefined {
    const container = this.containers.get(
      Number(event.container.slice(event.container.lastIndexOf('-') + 1)),
    );
    if (!container) return 'there was no such live container';
    const breach = this.stopBreach(container, event, atMs);
    container.stopping = true;
    if (event.type === 'container.stopping') return breach;
    const { app, task, seq } = container;
    this.containers.delete(seq);
    app.running--;
    task.running--;
    if (event.outcome !== 'done') task.broken = true;
    if (event.outcome === 'failed') task.failed++;
    if (event.outcome !== 'retry' && event.outcome !== 'again') task.settled++;
    return breach;
  }

  setClock({ byMs, after }: ClockSet): void {
    for (const timed of [...this.apps.values(), ...this.containers.values()])
      if (timed.sinceMs > (after?.atMs ?? -Infinity)) timed.sinceMs += byMs;
  }

  private stopBreach(
    container: WatchedContainer,
    event: EventOf<'container.stopping' | 'container.ended'>,
    atMs: number,
  ): string | undefined {
    const { type, by, reason } = event;
    if (by === undefined) {
      if (isWithheld(event, container.seq, container.task.record)) return undefined;
      if (hasGroundToStop(container, reason, atMs)) return undefined;
      return `nobody asked for it, and the log shows no ground for the reason ${reason}`;
    }
    if (reason === 'released' && !container.stopping) return this.ownerBreach(by, container.app);
    if (reason === 'killed' && !container.stopping) return 'nothing had ordered its kill';
    const { id } = container.node;
    return type === 'container.ended' && by === id ? undefined : `only its node, ${id}, could report its end`;
  }

  private ownerBreach(by: string, app: Owned): string | undefined {
    return mayChangeApp(this.now, by, app)
      ? undefined
      : `${by} could not change an app of ${app.user} in ${app.queue}`;
  }

  private entryBreach(by: string, queue: string): string | undefined {
    if (isStopped(this.now, queue)) return `${queue} was stopped`;
    return maySubmit(this.now, by, queue) ? undefined : `${by} could not submit to ${queue}`;
  }
}
