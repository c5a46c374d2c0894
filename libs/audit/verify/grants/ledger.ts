import {
  type AppSubmitted,
  type ContainerGranted,
  type Event,
  type NodeRegistered,
  builtInConfiguration,
  ignoreEvent,
  taskAfter,
  upcastConfiguration,
  withMaxRuntime,
} from '#contracts';
import { afterSetting } from '../arithmetic/clock';
import { impliedFromRules } from '../arithmetic/implied';
import { sumsOf } from '../arithmetic/resource-sums';
import { type Windows, foldWindow, instancesOut } from '../arithmetic/windows';
import { type AuditedApp, type AuditedContainer, type AuditedNode, add, unlist } from './entries';
import type { Grant } from './grant-rules';
import { resizeContainers, sizeOf, sizeOn } from './grant-sizes';
import { PartitionSums } from './partition-sums';
import { QueueLimits } from './queue-limits';

function pathsDownTo(leaf: string): string[] {
  return leaf.split('.').map((_, depth, names) => names.slice(0, depth + 1).join('.'));
}

function setMaxRuntime({ tasks, containers }: AuditedApp, seconds: number): void {
  for (const task of tasks.values()) task.record = withMaxRuntime(task.record, seconds);
  for (const container of containers)
    if (!container.stoppedAs) container.task = withMaxRuntime(container.task, seconds);
}

/** Events that change nothing in the ledger. */
// prettier-ignore
type NotAudited =
  | 'budget.opened' | 'budget.renewed' | 'budget.carried' | 'budget.reached'
  | 'credential.issued' | 'credential.revoked' | 'queue.created' | 'app.admitted' | 'app.erased'
  | 'container.entered'
  | 'container.idle' | 'container.cleared' | 'gpus.measured'
  | 'app.paused' | 'app.resumed' | 'retry.due' | 'task.waiting' | 'hold.placed' | 'hold.ended'
  | 'task.ready'
  | 'limit.held' | 'limit.released'
  | 'container.stopping' | 'container.warned' | 'container.spared'
  | 'container.stuck'
  | 'preemption.proposed' | 'preemption.accepted' | 'preemption.rejected' | 'preemption.withdrawn'
  | 'reservation.created' | 'reservation.updated' | 'reservation.started'
  | 'clock.stepped'
  | 'room.reserved' | 'room.released' | 'log.restored' | 'history.retired';

const grantSeqOf = (id: string): number => Number(id.slice(id.lastIndexOf('-') + 1));

/** The configuration, nodes, apps and containers that decisions are checked against. It keeps only what is live. */
export class Ledger {
  rules = 1;
  limits = new QueueLimits(builtInConfiguration);
  /** The configuration in force was stored before the settings `preemption` and `reservable` existed. */
  predatesPreemption = false;
  readonly sums = new PartitionSums();
  readonly nodes = new Map<string, AuditedNode>();
  readonly apps = new Map<string, AuditedApp>();
  /** The apps in each reservation's present or next occurrence. */
  readonly reserved = new Map<string, Set<AuditedApp>>();
  /** Told when a container begins (1) or ceases (-1) to count for its queue at its size. */
  onCharge: (container: AuditedContainer, sign: 1 | -1) => void = () => {};
  /** By the position of the grant, in which a container's id ends. */
  private readonly containers = new Map<number, AuditedContainer>();

  container(id: string): AuditedContainer | undefined {
    return this.containers.get(grantSeqOf(id));
  }

  /** Takes any event but a grant. */
  take(event: Exclude<Event, ContainerGranted>, seq: number, atMs: number): void {
    switch (event.type) {
      case 'clock.set':
        for (const app of this.apps.values()) app.submittedAtMs = afterSetting(event, app.submittedAtMs);
        for (const one of this.containers.values()) one.startedAtMs = afterSetting(event, one.startedAtMs);
        break;
      case 'reservation.recurred':
      case 'reservation.ended':
        for (const app of this.reserved.get(event.reservation) ?? []) app.reservation = undefined;
        this.reserved.delete(event.reservation);
        break;
      case 'container.ended':
        this.endContainer(event.container);
        break;
      case 'app.submitted':
        this.submit(event, seq, atMs);
        break;
      case 'config.applied':
        this.limits = new QueueLimits(upcastConfiguration(event.config));
        this.predatesPreemption = this.rules === 1 && !Object.hasOwn(event.config, 'preemption');
        break;
      case 'rules.changed':
        this.rules = event.version;
        this.predatesPreemption = false;
        break;
      case 'queue.removed':
        this.forgetQueue(event.queue);
        break;
      case 'node.registered':
        this.register(event);
        break;
      case 'node.changed':
      case 'node.assigned':
      case 'node.draining':
      case 'node.drained':
      case 'node.revived':
      case 'node.silent':
      case 'node.lost':
      case 'node.removed':
      case 'maintenance.planned':
      case 'maintenance.started':
      case 'maintenance.ended':
        this.changeNode(event.node, event, seq);
        break;
      case 'task.added':
      case 'task.changed':
      case 'app.updated':
      case 'app.ended':
        this.changeApp(event.app, event);
        break;
      default:
        ignoreEvent<NotAudited>(event.type);
    }
  }

  /** A grant with all that it is judged by, or why there can be no such grant. */
  grantOf(event: ContainerGranted): Grant | string {
    const [app, node] = [this.apps.get(event.app), this.nodes.get(event.node)];
    const task = app?.tasks.get(event.task);
    if (!app || app.ended || !task) return `there was no live app with a task ${event.task}`;
    if (!node) return `there was no node ${event.node}`;
    const written = sizeOf(task, event);
    const asked = task.record.devices && this.rules >= impliedFromRules ? written.taken : undefined;
    const size = asked ? sizeOn(node, asked) : written;
    const sums = this.sums.of(node);
    return { app, node, size, asked, written, event, task: task.record, limits: this.limits, sums };
  }

  addContainer({ app, node, size, asked, task }: Grant, seq: number, atMs: number): void {
    const container = {
      seq,
      app,
      node,
      task,
      size,
      asked,
      startedAtMs: atMs,
      stoppedAs: undefined,
      placeInApp: app.containers.length,
      placeOnNode: node.containers.length,
    };
    this.containers.set(seq, container);
    app.containers.push(container);
    node.containers.push(container);
    add(node.used, size.taken, 1);
    this.onCharge(container, 1);
    this.sums.countContainer(container, 1);
  }

  private endContainer(id: string): void {
    const container = this.container(id);
    if (!container) return;
    const { seq, app, node, size } = container;
    this.containers.delete(seq);
    unlist(app.containers, container, 'placeInApp');
    unlist(node.containers, container, 'placeOnNode');
    add(node.used, size.taken, -1);
    this.onCharge(container, -1);
    this.sums.countContainer(container, -1);
    this.forgetIfOver(app);
  }

  private submit(event: AppSubmitted, seq: number, atMs: number): void {
    const { app: id, by: user, queue, master, tasks, priority, lifetime, reservation } = event;
    const app: AuditedApp = {
      seq,
      open: event.open === true,
      id,
      user,
      priority,
      lifetime,
      reservation,
      submittedAtMs: atMs,
      queues: pathsDownTo(queue),
      master: master?.name,
      tasks: new Map([...(master ? [master] : []), ...tasks].map((record) => [record.name, { record }])),
      ended: false,
      containers: [],
    };
    this.apps.set(id, app);
    if (reservation !== undefined)
      this.reserved.set(reservation, (this.reserved.get(reservation) ?? new Set<AuditedApp>()).add(app));
  }

  private changeApp(id: string, event: Event): void {
    const app = this.apps.get(id);
    if (!app) return;
    if (event.type === 'task.added' || event.type === 'task.changed')
      app.tasks.set(event.task.name, { record: taskAfter(event, app.tasks.get(event.task.name)?.record) });
    if (event.type === 'app.updated' && event.queue !== app.queues.at(-1)) {
      for (const container of app.containers) this.sums.countContainer(container, -1);
      for (const container of app.containers) this.onCharge(container, -1);
      app.queues = pathsDownTo(event.queue);
      for (const container of app.containers) this.onCharge(container, 1);
      this.leaveReservation(app);
      for (const container of app.containers) this.sums.countContainer(container, 1);
    }
    if (event.type === 'app.updated') app.priority = event.priority;
    if (event.type === 'app.updated' && event.maxRuntime !== undefined) setMaxRuntime(app, event.maxRuntime);
    if (event.type === 'app.ended') app.ended = true;
    this.forgetIfOver(app);
  }

  private register({ node: id, description }: NodeRegistered): void {
    const node: AuditedNode = {
      id,
      mostOffered: sumsOf(description.capacity),
      description,
      capacity: sumsOf(description.capacity),
      lost: false,
      silent: false,
      removed: false,
      out: description.devicesOut,
      used: new Map(),
      containers: [],
    };
    // Registering twice must not wipe out what runs on the node, nor count it twice.
    if (this.nodes.has(id)) throw new Error(`Node ${id} is registered twice`);
    this.nodes.set(id, node);
    this.sums.countNode(node, 1);
  }

  private changeNode(id: string, event: Event, seq: number): void {
    const node = this.nodes.get(id);
    if (!node) return;
    this.sums.countNode(node, -1);
    if (event.type === 'node.changed') {
      const { description } = event;
      Object.assign(node, {
        description,
        capacity: sumsOf(description.capacity),
        lost: false,
        silent: false,
      });
      for (const container of node.containers) this.onCharge(container, -1);
      resizeContainers(node);
      for (const container of node.containers) this.onCharge(container, 1);
      for (const [key, amount] of node.capacity)
        node.mostOffered.set(key, Math.max(amount, node.mostOffered.get(key) ?? 0));
    }
    if (event.type === 'node.assigned') node.assigned = event.partition ?? undefined;
    if (event.type === 'node.draining') node.drain = 'draining';
    if (event.type === 'node.drained') node.drain = 'drained';
    if (event.type === 'node.revived') node.drain = undefined;
    if (event.type === 'node.silent') node.silent = true;
    if (event.type === 'node.lost') node.lost = true;
    if (
      event.type === 'maintenance.planned' ||
      event.type === 'maintenance.started' ||
      event.type === 'maintenance.ended'
    )
      foldWindow((node.windows ??= new Map() as Windows), event, seq);
    node.out = instancesOut(node.windows, node.description.devicesOut);
    if (event.type === 'node.removed') node.removed = this.nodes.delete(id);
    else this.sums.countNode(node, 1);
  }

  private forgetIfOver(app: AuditedApp): void {
    if (!app.ended || app.containers.length > 0) return;
    this.apps.delete(app.id);
    this.leaveReservation(app);
  }

  private leaveReservation(app: AuditedApp): void {
    if (app.reservation !== undefined) this.reserved.get(app.reservation)?.delete(app);
    app.reservation = undefined;
  }

  private forgetQueue(path: string): void {
    this.limits.forget(path);
    this.sums.forgetIfEmpty(path);
  }
}
