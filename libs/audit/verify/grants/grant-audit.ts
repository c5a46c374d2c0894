import {
  type AppSubmitted,
  type ContainerGranted,
  type Event,
  type NodeRegistered,
  builtInConfiguration,
  ignoreEvent,
  taskAfter,
  upcastConfiguration,
} from '#contracts';
import { impliedFromRules, withImplied } from '../arithmetic/implied';
import { type ResourceSums, acrossInstances, takenBy, sumsOf } from '../arithmetic/resource-sums';
import type { DecisionAudit } from '../decision-audit';
import {
  type AuditedApp,
  type AuditedContainer,
  type AuditedNode,
  type GrantSize,
  type AuditedTask,
  add,
  unlist,
} from './entries';
import { breachOf } from './grant-rules';
import { PartitionSums } from './partition-sums';
import { QueueLimits } from './queue-limits';

function pathsDownTo(leaf: string): string[] {
  return leaf.split('.').map((_, depth, names) => names.slice(0, depth + 1).join('.'));
}

function sizeOf(task: AuditedTask, grant: ContainerGranted): GrantSize {
  if (task.size) return task.size;
  const taken = takenBy(task.record, grant);
  const size = { taken, across: acrossInstances([taken]) };
  if (!task.record.devices?.length) task.size = size;
  return size;
}

function sizeOn({ capacity }: AuditedNode, asked: ResourceSums): GrantSize {
  const taken = withImplied(asked, capacity);
  return { taken, across: acrossInstances([taken]) };
}

/** What containers imply follows the size of their node's cards. */
function resizeContainers(node: AuditedNode): void {
  for (const container of node.containers) {
    if (!container.asked) continue;
    add(node.used, container.size.taken, -1);
    container.size = sizeOn(node, container.asked);
    add(node.used, container.size.taken, 1);
  }
}

/** Events that change nothing that a rule in `grant-rules.ts` looks at. */
// prettier-ignore
type NotAudited =
  | 'credential.issued' | 'credential.revoked' | 'queue.created' | 'app.admitted' | 'app.erased'
  | 'app.paused' | 'app.resumed' | 'retry.due' | 'task.waiting' | 'hold.placed' | 'hold.ended'
  | 'limit.held' | 'limit.released'
  | 'container.stopping' | 'container.warned' | 'container.spared'
  | 'container.stuck'
  | 'preemption.proposed' | 'preemption.accepted' | 'preemption.rejected' | 'preemption.withdrawn'
  | 'reservation.created' | 'reservation.updated' | 'reservation.started' | 'reservation.recurred'
  | 'clock.stepped' | 'clock.set'
  | 'reservation.ended' | 'room.reserved' | 'room.released' | 'log.restored' | 'history.retired';

/**
 * Checks each grant of a log against the nodes and the configuration of its moment. It shares no code with the
 * scheduler, and so none of its faults. It keeps running sums, and only what is live.
 */
export class GrantAudit implements DecisionAudit {
  grants = 0;
  private rules = 1;
  private limits = new QueueLimits(builtInConfiguration);
  private readonly sums = new PartitionSums();
  private readonly nodes = new Map<string, AuditedNode>();
  private readonly apps = new Map<string, AuditedApp>();
  /** By the position of the grant, in which a container's id ends. */
  private readonly containers = new Map<number, AuditedContainer>();

  /** Takes the next event. If that is a grant that broke a rule, says how. */
  take(event: Event, seq: number): string | undefined {
    switch (event.type) {
      case 'container.granted': {
        const breach = this.grant(event, seq);
        return breach && `The grant to app ${event.app} broke a rule: ${breach}.`;
      }
      case 'container.ended':
        this.endContainer(event.container);
        break;
      case 'app.submitted':
        this.submit(event);
        break;
      case 'config.applied':
        this.limits = new QueueLimits(upcastConfiguration(event.config));
        break;
      case 'rules.changed':
        this.rules = event.version;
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
        this.changeNode(event.node, event);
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
    return undefined;
  }

  private grant(event: ContainerGranted, seq: number): string | undefined {
    const [app, node] = [this.apps.get(event.app), this.nodes.get(event.node)];
    const task = app?.tasks.get(event.task);
    if (!app || app.ended || !task) return `there was no live app with a task ${event.task}`;
    if (!node) return `there was no node ${event.node}`;
    const written = sizeOf(task, event);
    const asked = task.record.devices && this.rules >= impliedFromRules ? written.taken : undefined;
    const size = asked ? sizeOn(node, asked) : written;
    const sums = this.sums.of(node);
    const breach = breachOf({
      app,
      node,
      size,
      written,
      event,
      task: task.record,
      limits: this.limits,
      sums,
    });
    const container = {
      app,
      node,
      size,
      asked,
      placeInApp: app.containers.length,
      placeOnNode: node.containers.length,
    };
    this.grants++;
    this.containers.set(seq, container);
    app.containers.push(container);
    node.containers.push(container);
    add(node.used, size.taken, 1);
    this.sums.countContainer(container, 1);
    return breach;
  }

  private endContainer(id: string): void {
    const seq = Number(id.slice(id.lastIndexOf('-') + 1));
    const container = this.containers.get(seq);
    if (!container) return;
    const { app, node, size } = container;
    this.containers.delete(seq);
    unlist(app.containers, container, 'placeInApp');
    unlist(node.containers, container, 'placeOnNode');
    add(node.used, size.taken, -1);
    this.sums.countContainer(container, -1);
    this.forgetIfOver(app);
  }

  private submit({ app: id, by: user, queue, master, tasks }: AppSubmitted): void {
    this.apps.set(id, {
      id,
      user,
      queues: pathsDownTo(queue),
      master: master?.name,
      tasks: new Map([...(master ? [master] : []), ...tasks].map((record) => [record.name, { record }])),
      ended: false,
      containers: [],
    });
  }

  private changeApp(id: string, event: Event): void {
    const app = this.apps.get(id);
    if (!app) return;
    if (event.type === 'task.added' || event.type === 'task.changed')
      app.tasks.set(event.task.name, { record: taskAfter(event, app.tasks.get(event.task.name)?.record) });
    if (event.type === 'app.updated' && event.queue !== app.queues.at(-1)) {
      for (const container of app.containers) this.sums.countContainer(container, -1);
      app.queues = pathsDownTo(event.queue);
      for (const container of app.containers) this.sums.countContainer(container, 1);
    }
    if (event.type === 'app.ended') app.ended = true;
    this.forgetIfOver(app);
  }

  private register({ node: id, description }: NodeRegistered): void {
    const node: AuditedNode = {
      description,
      capacity: sumsOf(description.capacity),
      lost: false,
      silent: false,
      removed: false,
      used: new Map(),
      containers: [],
    };
    // Registering twice must not wipe out what runs on the node, nor count it twice.
    if (this.nodes.has(id)) throw new Error(`Node ${id} is registered twice`);
    this.nodes.set(id, node);
    this.sums.countNode(node, 1);
  }

  private changeNode(id: string, event: Event): void {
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
      resizeContainers(node);
    }
    if (event.type === 'node.assigned') node.assigned = event.partition ?? undefined;
    if (event.type === 'node.draining') node.drain = 'draining';
    if (event.type === 'node.drained') node.drain = 'drained';
    if (event.type === 'node.revived') node.drain = undefined;
    if (event.type === 'node.silent') node.silent = true;
    if (event.type === 'node.lost') node.lost = true;
    if (event.type === 'node.removed') node.removed = this.nodes.delete(id);
    else this.sums.countNode(node, 1);
  }

  private forgetIfOver(app: AuditedApp): void {
    if (app.ended && app.containers.length === 0) this.apps.delete(app.id);
  }

  private forgetQueue(path: string): void {
    this.limits.forget(path);
    this.sums.forgetIfEmpty(path);
  }
}
