import { isDeepStrictEqual } from 'node:util';
import { impliedFromRules, withImplied } from '#audit/verify/arithmetic/implied';
import { type ResourceSums, sumsOf, takenBy } from '#audit/verify/arithmetic/resource-sums';
import {
  type Gate,
  type NodeDescription,
  type RetryDue,
  type TaskRecord,
  builtInConfiguration,
  ignoreEvent,
  taskAfter,
  upcastConfiguration,
} from '#contracts';
import { limits } from '#contracts/wire';
import { Bookings } from './bookings';
import { type CheckedEvent, changedNodeOf } from './logged-event';
import { ReachedBudgets } from './reached-budgets';
import { Spending } from './spending';
import { Warnings } from './warnings';
import { type Outage, outagesAfter, withoutDrained } from './windows';

export interface NodeEntry {
  description: NodeDescription;
  lost: boolean;
  silent?: boolean;
  assigned?: string;
  drain?: 'draining' | 'drained';
  outages?: Outage[];
  /** `description` as the node gave it, with any drained instances. */
  own?: NodeDescription;
}

export interface AppEntry {
  user: string;
  queue: string;
  gate?: Gate;
  master?: string;
  tasks: Map<string, TaskRecord>;
  ended: boolean;
  paused?: boolean;
  result?: string;
  after?: string[];
  /** The tasks whose dependencies have succeeded, and how many indexes of each task are out of retries. */
  ready?: Set<string>;
  failures?: Map<string, number>;
}

export interface IndexEntry {
  attempts: number;
  retriesUsed: number;
  /** Set during the pause before a retry. */
  retryAtMs?: number;
  /** Whether it may be granted again. */
  wanted: boolean;
}

export interface ContainerEntry {
  app: string;
  task: string;
  index: number;
  node: string;
  taken: ResourceSums;
  /** What it asked of its node, if more is implied by that. */
  asked: ResourceSums | undefined;
  startedAtMs: number;
  /** Going by its `maxRuntime`. */
  endsAtMs: number;
  backfilled: boolean;
  stopping: boolean;
  /** Its node has since gone, or been rebooted. */
  stranded: boolean;
  /** The seconds of GPU use that are logged as measured, and its warning of idle GPUs. */
  measured?: number;
  idle?: { atMs: number; timeout: number };
}

export interface HoldEntry {
  app: string;
  task: string;
  node: string;
  taken: ResourceSums;
  /** The position of the preemption that makes its room. */
  claim?: number;
}

/** Whether its containers may go on. */
const isUp = (node: NodeEntry): boolean => !node.lost && node.description.healthy && node.drain !== 'drained';
export const isRunning = (node: NodeEntry): boolean => isUp(node) && !node.drain;
export const isUnder = (queue: string, path: string): boolean => `${queue}.`.startsWith(`${path}.`);
export const partitionOf = (node: NodeEntry): string => node.assigned ?? node.description.partition ?? '';

/** A container's id ends in the position of its grant. */
const grantOf = (id: string): number => Number(id.split('-').at(-1));

/** Events that only `foldHold`, `Warnings`, `Bookings` or `Spending` read. */
// prettier-ignore
type FoldedElsewhere =
  | 'budget.opened' | 'budget.renewed' | 'budget.carried' | 'budget.reached'
  | 'hold.placed' | 'hold.ended'
  | 'limit.held' | 'limit.released' | 'container.warned' | 'container.spared'
  | 'preemption.proposed' | 'preemption.accepted' | 'preemption.rejected' | 'preemption.withdrawn'
  | 'reservation.created' | 'reservation.updated' | 'reservation.started' | 'reservation.recurred'
  | 'reservation.ended' | 'room.reserved' | 'room.released';

/** Events that change nothing that a rule looks up in the ledger. */
// prettier-ignore
type NotKept =
  | 'credential.issued' | 'credential.revoked' | 'queue.created' | 'queue.removed' | 'app.erased'
  | 'container.entered'
  | 'clock.stepped' | 'clock.set'
  | 'task.waiting' | 'log.restored' | 'history.retired';

/** The checker's own reading of the log: plain facts, and no running sums. */
export class Ledger {
  seq = 0;
  atMs = 0;
  /** How many events have had the time `atMs`, and when that last made a commit full. */
  private eventsAtOnce = 0;
  fullAtMs = -Infinity;
  rules = 1;
  config = builtInConfiguration;
  readonly nodes = new Map<string, NodeEntry>();
  readonly apps = new Map<string, AppEntry>();
  /** By position, oldest first. */
  readonly holds = new Map<number, HoldEntry>();
  /** The holds placed since time last passed, or anything but a hold happened. */
  readonly justHeld = new Set<string>();
  readonly reached = new ReachedBudgets();
  readonly warnings = new Warnings();
  readonly bookings = new Bookings();
  readonly spending = new Spending();
  /** Gangs of which some members have been granted, and others not yet. */
  readonly partGranted = new Set<string>();
  /** Gangs that have lost a member, and start again once the rest have ended. */
  private readonly broken = new Set<string>();
  private readonly pausedGangs = new Set<string>();
  /** By task, and then by index. */
  private readonly indexes = new Map<string, Map<number, IndexEntry>>();
  /** By the position of the grant. */
  readonly live = new Map<number, ContainerEntry>();

  containers(): ContainerEntry[] {
    return [...this.live.values()];
  }

  container(id: string): ContainerEntry | undefined {
    return this.live.get(grantOf(id));
  }

  task({ app, task }: { app: string; task: string }): TaskRecord | undefined {
    return this.apps.get(app)?.tasks.get(task);
  }

  /** What an ask takes of a node now, with all that it implies. */
  readonly takenOn = (node: string, asked: ResourceSums): ResourceSums => {
    const capacity = this.rules >= impliedFromRules && this.nodes.get(node)?.own?.capacity;
    return capacity ? withImplied(asked, sumsOf(capacity)) : asked;
  };

  index({ app, task, index }: { app: string; task: string; index: number }): IndexEntry {
    const indexes = this.indexesOf(`${app} ${task}`);
    if (!indexes.has(index)) indexes.set(index, { attempts: 0, retriesUsed: 0, wanted: true });
    return indexes.get(index)!;
  }

  /** Ignores an event that makes no sense, since the rules have reported it. */
  fold(event: CheckedEvent): void {
    this.foldFacts(event);
    this.spending.fold(this, event);
  }

  private foldFacts(event: CheckedEvent): void {
    if (event.atMs > this.atMs || !event.type.startsWith('hold.')) this.justHeld.clear();
    if (event.type === 'hold.placed') this.justHeld.add(`${event.app} ${event.task} ${event.node}`);
    this.eventsAtOnce = event.atMs > this.atMs ? 1 : this.eventsAtOnce + 1;
    if (this.eventsAtOnce >= limits.endsAtOnce) this.fullAtMs = event.atMs;
    [this.seq, this.atMs] = [event.seq, event.atMs];
    this.warnings.fold(event);
    this.reached.take(event);
    this.bookings.fold(event, this.takenOn);
    this.foldHold(event);
    switch (event.type) {
      case 'config.applied':
        this.config = upcastConfiguration(event.config);
        return;
      case 'node.registered':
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
        return this.foldNode(event);
      case 'app.submitted':
      case 'task.added':
      case 'task.changed':
      case 'task.ready':
      case 'app.admitted':
      case 'app.updated':
      case 'app.paused':
      case 'app.resumed':
      case 'app.ended':
        return this.foldApp(event);
      case 'rules.changed':
        this.rules = event.version;
        return;
      case 'retry.due':
        return this.foldRetry(event);
      case 'container.granted':
      case 'container.stopping':
      case 'container.stuck':
      case 'container.ended':
        return this.foldContainer(event);
      case 'container.idle':
      case 'container.cleared':
      case 'gpus.measured':
        return this.foldGpus(event);
      default:
        return ignoreEvent<FoldedElsewhere | NotKept>(event.type);
    }
  }

  isBlocked(named: { app: string; task: string }): boolean {
    return this.task(named)?.after !== undefined && !this.apps.get(named.app)!.ready?.has(named.task);
  }

  /** How many more containers a task wants. */
  wanted({ app, task }: { app: string; task: string }, count: number): number {
    if (this.isBlocked({ app, task })) return 0;
    let left = this.task({ app, task })?.indexes?.length ?? count;
    for (const [index, { wanted }] of this.indexesOf(`${app} ${task}`)) if (!wanted && index < count) left--;
    return left;
  }

  private indexesOf(task: string): Map<number, IndexEntry> {
    if (!this.indexes.has(task)) this.indexes.set(task, new Map());
    return this.indexes.get(task)!;
  }

  private foldHold(event: CheckedEvent): void {
    const end = (which: (hold: HoldEntry) => boolean, kept = 0): void => {
      const ended = [...this.holds].filter(([, hold]) => which(hold)).slice(kept);
      for (const [seq] of ended) this.holds.delete(seq);
    };
    if (event.type === 'hold.placed') {
      const [{ app, task, node }, record] = [event, this.task(event)];
      const claim = this.warnings.claims.has(event.cause) ? event.cause : undefined;
      if (record)
        this.holds.set(event.seq, {
          app,
          task,
          node,
          taken: this.takenOn(node, takenBy(record, event)),
          claim,
        });
    }
    if (event.type === 'hold.ended') this.holds.delete(event.cause);
    if (event.type === 'preemption.withdrawn') end(({ claim }) => claim === event.cause);
    if (event.type === 'container.granted' && event.hold) this.holds.delete(event.hold);
    const changed = changedNodeOf(event);
    if (changed) end(({ node }) => node === changed);
    const moves = event.type === 'app.updated' && event.queue !== this.apps.get(event.app)?.queue;
    if (moves || event.type === 'app.ended') end(({ app }) => app === event.app);
    if (event.type !== 'task.changed' || this.holds.size === 0) return;
    const named = { app: event.app, task: event.task.name };
    const before = this.task(named);
    const same = isDeepStrictEqual({ ...before, count: 0 }, { ...taskAfter(event, before), count: 0 });
    end(
      ({ app, task }) => app === named.app && task === named.task,
      same && !event.task.gang ? this.wanted(named, event.task.count) : 0,
    );
  }

  private foldNode(event: CheckedEvent & { node: string }): void {
    if (event.type === 'node.registered')
      this.nodes.set(event.node, { description: event.description, lost: false });
    const node = this.nodes.get(event.node);
    if (!node) return;
    if (event.type === 'node.registered' || event.type === 'node.changed')
      [node.own, node.lost] = [event.description, false];
    if (
      event.type === 'maintenance.planned' ||
      event.type === 'maintenance.started' ||
      event.type === 'maintenance.ended'
    )
      node.outages = outagesAfter(node.outages ?? [], event);
    node.description = withoutDrained(node.own!, node.outages ?? []);
    if (event.type === 'node.changed' || event.type === 'node.silent')
      node.silent = event.type === 'node.silent';
    for (const one of event.type === 'node.changed' ? this.live.values() : [])
      if (one.asked && one.node === event.node) one.taken = this.takenOn(one.node, one.asked);
    if (event.type === 'node.assigned') node.assigned = event.partition ?? undefined;
    if (event.type === 'node.draining') node.drain = 'draining';
    if (event.type === 'node.drained') node.drain = 'drained';
    if (event.type === 'node.revived') node.drain = undefined;
    if (event.type === 'node.lost' || event.type === 'node.removed') node.lost = true;
    if (event.type === 'node.removed') this.nodes.delete(event.node);
    if (!isUp(node) || (event.type === 'node.changed' && event.changes.includes('rebooted'))) {
      for (const container of this.live.values()) container.stranded ||= container.node === event.node;
    }
  }

  private foldApp(event: CheckedEvent): void {
    if (event.type === 'app.submitted') {
      const { by: user, queue, gate, master } = event;
      const tasks = new Map([...(master ? [master] : []), ...event.tasks].map((task) => [task.name, task]));
      this.apps.set(event.app, {
        user,
        queue,
        gate,
        master: master?.name,
        tasks,
        ended: false,
        after: event.after,
      });
    }
    const app = 'app' in event && event.app !== undefined ? this.apps.get(event.app) : undefined;
    if (!app) return;
    if (event.type === 'task.ready') (app.ready ??= new Set()).add(event.task);
    if (
      event.type === 'task.changed' &&
      !isDeepStrictEqual(event.task.after, app.tasks.get(event.task.name)?.after)
    )
      app.ready?.delete(event.task.name);
    if (event.type === 'app.ended') app.result = event.state;
    if (event.type === 'task.added' || event.type === 'task.changed')
      app.tasks.set(event.task.name, taskAfter(event, app.tasks.get(event.task.name)));
    if (event.type === 'app.paused' || event.type === 'app.resumed') app.paused = event.type === 'app.paused';
    if (event.type === 'app.admitted') app.gate = event.gate;
    if (event.type === 'app.updated') app.queue = event.queue;
    if (event.type === 'app.updated' && event.maxRuntime) this.foldRuntime(event.app, event.maxRuntime);
    if (event.type === 'app.ended') app.ended = true;
  }

  private foldRuntime(id: string, maxRuntime: number): void {
    const { tasks } = this.apps.get(id)!;
    for (const [name, { runtimeByDefault: _byDefault, ...task }] of tasks)
      tasks.set(name, { ...task, maxRuntime });
    for (const one of this.live.values())
      if (one.app === id && !one.stopping) one.endsAtMs = one.startedAtMs + maxRuntime * 1000;
  }

  private foldContainer(event: CheckedEvent): void {
    if (event.type === 'container.granted') {
      const { app, task, index, node } = event;
      const record = this.task(event);
      if (!record) return;
      const taken = this.takenOn(node, takenBy(record, event));
      const asked = this.rules >= impliedFromRules ? takenBy(record, event) : undefined;
      const endsAtMs = event.atMs + (record.maxRuntime ?? Infinity) * 1000;
      this.live.set(event.seq, {
        app,
        task,
        index,
        node,
        taken,
        asked,
        startedAtMs: event.atMs,
        endsAtMs,
        backfilled: event.backfill === true,
        stopping: false,
        stranded: false,
      });
      Object.assign(this.index(event), { attempts: event.attempt, wanted: false });
      if (record.gang && this.wanted(event, record.count) > 0) this.partGranted.add(`${app} ${task}`);
      else this.partGranted.delete(`${app} ${task}`);
    }
    const stuck = event.type === 'container.stuck' && this.container(event.container);
    if (stuck) stuck.endsAtMs = Infinity;
    if (event.type !== 'container.stopping' && event.type !== 'container.ended') return;
    const container = this.container(event.container);
    if (!container) return;
    container.stopping = true;
    if (event.type === 'container.stopping') return;
    this.live.delete(grantOf(event.container));
    const index = this.index(container);
    index.wanted = event.outcome === 'retry' || event.outcome === 'again';
    if (event.outcome === 'retry') index.retriesUsed++;
    if (event.outcome === 'failed') {
      const failures = (this.apps.get(container.app)!.failures ??= new Map<string, number>());
      failures.set(container.task, (failures.get(container.task) ?? 0) + 1);
    }
    const [key, isGang] = [`${container.app} ${container.task}`, this.task(container)?.gang];
    if (isGang && index.wanted) this.broken.add(key);
    if (isGang && event.delay) this.pausedGangs.add(key);
    if (isGang || event.delay) index.wanted = false;
    if (event.delay) index.retryAtMs = event.atMs + event.delay * 1000;
    if (isGang) this.restartGang(container);
  }

  private foldGpus(event: CheckedEvent): void {
    for (const { container, measured } of event.type === 'gpus.measured' ? event.containers : []) {
      const entry = this.container(container);
      if (entry) entry.measured = (entry.measured ?? 0) + measured;
    }
    const entry = 'container' in event && this.container(event.container);
    if (entry) entry.idle = event.type === 'container.idle' ? event : undefined;
  }

  private foldRetry(event: RetryDue): void {
    const index = this.index(event);
    index.retryAtMs = undefined;
    if (this.pausedGangs.delete(`${event.app} ${event.task}`)) this.restartGang(event);
    else index.wanted = true;
  }

  /** A gang has one count of attempts and of retries, and all its indexes are wanted again together. */
  private restartGang({ app, task }: { app: string; task: string }): void {
    const gang = `${app} ${task}`;
    if (this.pausedGangs.has(gang)) return;
    if (this.containers().some((other) => other.app === app && other.task === task)) return;
    if (!this.broken.delete(gang)) return;
    const members = [...this.indexesOf(gang).values()];
    const retriesUsed = Math.max(...members.map((member) => member.retriesUsed));
    for (const member of members) Object.assign(member, { wanted: true, retriesUsed });
  }
}
