import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Event, type EventOf, type EventType, builtInConfiguration } from '#contracts';
import { Cluster } from './cluster';
import { evolve } from './evolve/evolve';
import type { Watcher } from './watcher';

// The table in evolve/README.md must be exactly what these events call: no callback missing, and none too many.

const [by, cause, node, app, task, reservation] = ['ann', 1, 'n1', 'a', 'main', 'r'];
const resources = { memory: 1 };
const description = { resources, capacity: { memory: 10 }, healthy: true, agent: false };
const queue = 'root.default';
const plan = { configVersion: 0, definition: { arrivalMs: 0, deadlineMs: 1, stages: [] }, slots: [] };
const reason = { reason: 'guarantee' as const, configVersion: 0, starved: { queue, used: {} }, donors: [] };
const { root } = builtInConfiguration;
const autoCreate = { maxQueues: 9, depth: 1, expiry: 0, leaf: {}, parent: {} };
const budget = { hours: { memory: 1 }, per: 'day' as const };
const period = { cause, per: budget.per, timeZone: 'UTC', fromMs: 0, untilMs: 1 };
const holder = { by, kind: 'user', name: 'bob' } as const;

/** Applies events to a new state, and notes the callbacks that each one calls. */
class Log {
  readonly state = new Cluster();
  private called = new Set<string>();

  constructor(private readonly calls: Map<string, Set<string>[]>) {
    const note = (_: object, name: string) => () => this.called.add(name);
    this.state.watchers.push(new Proxy<Watcher>({}, { get: note }));
    this.configure();
    this.emit({ type: 'node.registered', by, node, description });
  }

  emit(event: Event): number {
    this.called = new Set();
    evolve(this.state, event, 0);
    this.calls.set(event.type, [...(this.calls.get(event.type) ?? []), this.called]);
    return this.state.seq;
  }

  configure() {
    const config = { ...builtInConfiguration, root: { ...root, autoCreate, budget } };
    this.emit({ type: 'config.applied', by, version: 1, sources: [], changes: [], config });
    this.emit({ type: 'queue.created', by, queue: 'root.other', leaf: true });
  }

  submit(count: number | undefined, more: Partial<EventOf<'app.submitted'>> = {}) {
    const tasks = count === undefined ? [] : [{ name: task, count, resources }];
    const decided = { priority: 0, priorityRule: { rule: 'asked' as const }, configVersion: 0 };
    this.emit({ type: 'app.submitted', by, app, queue, fingerprint: '', tasks, ...decided, ...more });
  }

  grant(index = 0, hold?: number) {
    return `c-1-${this.emit({ type: 'container.granted', cause, app, task, index, attempt: 1, node, hold })}`;
  }

  end(container: string, outcome: 'done' | 'again' = 'done') {
    this.emit({ type: 'container.ended', cause, container, app, reason: 'exited', outcome });
  }

  hold = (claim = cause) => this.emit({ type: 'hold.placed', cause: claim, app, task, node });
  holdLimit = () =>
    this.emit({ type: 'limit.held', cause, app, task, limit: 'max', queue, resource: 'memory' });
  reserve = (claim = cause) =>
    this.emit({ type: 'room.reserved', cause: claim, reservation, node, resources });
  book = () => this.emit({ type: 'reservation.created', by, reservation, askedQueue: queue, queue, ...plan });
  propose = () =>
    this.emit({ type: 'preemption.proposed', cause, app, task, nodes: [], victims: [], ...reason });
  claim = () => this.emit({ type: 'preemption.accepted', cause: this.propose(), grace: 1, ...reason });
  withdraw = (claim: number) => this.emit({ type: 'preemption.withdrawn', cause: claim, reason: 'gone' });
  warn = (container: string, claim: number) =>
    this.emit({ type: 'container.warned', cause: claim, container, app });
  spare = (container: string) => this.emit({ type: 'container.spared', cause, container, app });
  idle = (container: string) =>
    this.emit({ type: 'container.idle', cause, container, app, seconds: 1, timeout: 2 });
  open = () => this.emit({ type: 'budget.opened', ...period });
  reach = (percent: 80 | 100) =>
    this.emit({
      type: 'budget.reached',
      ...period,
      queue: 'root',
      resource: 'memory',
      percent,
      hours: 1,
      spent: 1,
    });
  drain = () => this.emit({ type: 'node.draining', by, node });
}

type Case = (log: Log) => unknown;

/** Only the event. */
const alone =
  (event: Event): Case =>
  (log) =>
    log.emit(event);
/** The event after the submission of an app with no task. */
const onEmptyApp =
  (event: Event): Case =>
  (log) => (log.submit(undefined), log.emit(event));
/** The event while an app in a reservation has a hold, and the reservation has room on the same node. */
const onKeptRoom =
  (event: Event): Case =>
  (log) => {
    log.book();
    log.submit(1, { reservation });
    log.hold();
    log.reserve();
    log.emit(event);
  };
const nodeCases = (event: Event) => [alone(event), onKeptRoom(event)];
const windowCases = (event: Event) =>
  nodeCases(event).map((run): Case => (log) => {
    log.state.nodes.get(node)!.maintenance = [{ seq: cause, by, startMs: 1 }];
    return run(log);
  });
const appCases = (event: Event) => [onEmptyApp(event), onKeptRoom(event)];
const reservationCases = (event: Event): Case[] => [
  (log) => (log.book(), log.emit(event)),
  onKeptRoom(event),
];
/** The event after a budget has reached each of its marks. */
const afterMarks = (eventOf: (opened: number) => Event) =>
  ([80, 100] as const).map((percent): Case => (log) => {
    const opened = log.open();
    log.reach(percent);
    log.emit(eventOf(opened));
  });
/** For the events with which every `Log` begins. */
const everyCase: Case[] = [];

const cases: Record<EventType, Case[]> = {
  'config.applied': everyCase,
  'queue.created': everyCase,
  'budget.opened': [(log) => log.open()],
  'budget.reached': [(log) => (log.open(), log.reach(80), log.reach(100))],
  'budget.renewed': afterMarks(() => ({ type: 'budget.renewed', ...period })),
  'budget.carried': afterMarks((opened) => ({ type: 'budget.carried', cause: opened, per: 'day', used: [] })),
  'queue.removed': [alone({ type: 'queue.removed', cause, queue: 'root.other' })],
  'node.registered': everyCase,
  'node.changed': nodeCases({ type: 'node.changed', by, node, changes: [], description }),
  'node.assigned': nodeCases({ type: 'node.assigned', by, node, partition: 'fast' }),
  'node.draining': nodeCases({ type: 'node.draining', by, node }),
  'node.silent': nodeCases({ type: 'node.silent', cause, node, expiry: 1 }),
  'node.lost': nodeCases({ type: 'node.lost', cause, node, expiry: 1 }),
  'node.removed': nodeCases({ type: 'node.removed', by, node }),
  'node.revived': nodeCases({ type: 'node.revived', by, node }),
  'maintenance.planned': nodeCases({ type: 'maintenance.planned', by, node, startMs: 1 }),
  'maintenance.started': windowCases({ type: 'maintenance.started', cause, node }),
  'maintenance.ended': windowCases({
    type: 'maintenance.ended',
    by,
    node,
    window: cause,
    reason: 'cancelled',
  }),
  'node.drained': [(log) => (log.drain(), log.emit({ type: 'node.drained', cause, node }))],
  'app.submitted': [(log) => log.submit(undefined), (log) => log.submit(1)],
  'app.admitted': [undefined, 1].map((count) => (log) => {
    log.submit(count, { gate: 'app-limit' });
    log.emit({ type: 'app.admitted', cause, app });
  }),
  'app.updated': [
    ...appCases({
      type: 'app.updated',
      by,
      app,
      queue: 'root.other',
      priority: 1,
      configVersion: 0,
    }),
    (log) => {
      log.submit(1);
      log.grant();
      log.emit({
        type: 'app.updated',
        by,
        app,
        queue: 'root.other',
        priority: 1,
        configVersion: 0,
        maxRuntime: 60,
      });
    },
  ],
  'app.ended': appCases({ type: 'app.ended', by, app, state: 'killed' }),
  'task.ready': [0, 1].map((count) => (log) => {
    log.submit(count, { tasks: [{ name: task, count, resources, after: ['first'] }] });
    log.emit({ type: 'task.ready', cause, app, task });
  }),
  'app.paused': [(log) => (log.submit(1), log.emit({ type: 'app.paused', cause, app, seconds: 10 }))],
  'app.resumed': [
    (log) => {
      log.submit(1);
      log.emit({
        type: 'app.resumed',
        cause: log.emit({ type: 'app.paused', cause, app, seconds: 10 }),
        app,
      });
    },
  ],
  'container.entered': [onEmptyApp({ type: 'container.entered', by, app, container: 'c-1-1', node: 'n1' })],
  'app.erased': [onEmptyApp({ type: 'app.erased', by, app })],
  'task.added': appCases({ type: 'task.added', by, app, task: { name: 'more', count: 1, resources } }),
  'task.changed': [0, 2].map((count) =>
    onKeptRoom({ type: 'task.changed', by, app, task: { name: task, count, resources } }),
  ),
  'task.waiting': [onKeptRoom({ type: 'task.waiting', cause, app, task, reason: 'no-room' })],
  'hold.placed': [(log) => (log.submit(1), log.hold())],
  'limit.held': [(log) => (log.submit(1), log.holdLimit())],
  'limit.released': [
    (log) => (
      log.submit(1),
      log.emit({ type: 'limit.released', cause: log.holdLimit(), app, task, reason: 'stalled' })
    ),
  ],
  'hold.ended': [
    (log) => (
      log.submit(1),
      log.emit({ type: 'hold.ended', cause: log.hold(), app, task, node, reason: 'stalled' })
    ),
  ],
  'container.granted': [
    (log) => (log.submit(2), log.grant()),
    (log) => (log.submit(1), log.grant(0, log.hold())),
  ],
  'container.stopping': [
    (log) => (
      log.submit(1),
      log.emit({ type: 'container.stopping', cause, container: log.grant(), app, reason: 'killed' })
    ),
  ],
  'container.ended': [
    (log) => (log.submit(1), log.end(log.grant())),
    (log) => (log.submit(1), log.end(log.grant(), 'again')),
    (log) => {
      log.submit(1);
      const container = log.grant();
      log.warn(container, log.claim());
      log.drain();
      log.emit({ type: 'app.ended', by, app, state: 'killed' });
      log.end(container);
    },
  ],
  'retry.due': [1, 2].map((count) => (log) => {
    log.submit(count);
    log.emit({
      type: 'container.ended',
      cause,
      container: log.grant(),
      app,
      reason: 'exited',
      outcome: 'retry',
      delay: 1,
    });
    log.emit({ type: 'retry.due', cause, app, task, index: 0 });
  }),
  'container.stuck': [false, true].map((isVictim) => (log) => {
    log.submit(2);
    const [container, claim] = [log.grant(), log.claim()];
    if (isVictim) log.warn(container, claim);
    log.hold(claim);
    log.emit({ type: 'container.stopping', cause, container, app, reason: 'killed' });
    log.emit({ type: 'container.stuck', cause, container, app, node });
  }),
  'container.warned': [(log) => (log.submit(1), log.warn(log.grant(), log.claim()))],
  'container.idle': [(log) => (log.submit(1), log.idle(log.grant()))],
  'container.cleared': [
    (log) => {
      log.submit(1);
      const container = log.grant();
      log.emit({ type: 'container.cleared', cause: log.idle(container), container, app, reason: 'used' });
    },
  ],
  'gpus.measured': [
    (log) => {
      log.submit(1);
      const containers = [{ container: log.grant(), meter: 1, measured: 0, used: 0 }];
      log.emit({ type: 'gpus.measured', by, node, containers });
    },
  ],
  'container.spared': [false, true].map((withdrawn) => (log) => {
    log.submit(2);
    const [container, claim] = [log.grant(), log.claim()];
    log.warn(container, claim);
    log.hold(claim);
    if (withdrawn) log.withdraw(claim);
    log.spare(container);
  }),
  'preemption.proposed': [(log) => log.propose()],
  'preemption.accepted': [(log) => log.claim()],
  'preemption.rejected': [
    (log) => log.emit({ type: 'preemption.rejected', cause: log.propose(), reason: 'gone' }),
  ],
  'preemption.withdrawn': (['hold', 'reserve'] as const).map((keep) => (log) => {
    log.book();
    log.submit(1);
    const claim = log.claim();
    log[keep](claim);
    log.withdraw(claim);
  }),
  'reservation.created': [(log) => log.book()],
  'reservation.updated': reservationCases({ type: 'reservation.updated', by, reservation, ...plan }),
  'reservation.started': reservationCases({ type: 'reservation.started', cause, reservation }),
  'reservation.recurred': reservationCases({ type: 'reservation.recurred', cause, reservation, offsetMs: 1 }),
  'reservation.ended': reservationCases({ type: 'reservation.ended', by, reservation, reason: 'deleted' }),
  'room.reserved': [(log) => (log.book(), log.reserve())],
  'room.released': [
    (log) => (
      log.book(),
      log.emit({ type: 'room.released', cause: log.reserve(), reservation, node, reason: 'used' })
    ),
  ],
  'credential.issued': [alone({ type: 'credential.issued', ...holder, passwordHash: '', tokenHash: '' })],
  'credential.revoked': [
    (log) => {
      log.emit({ type: 'credential.issued', ...holder, passwordHash: '', tokenHash: '' });
      log.emit({ type: 'credential.revoked', ...holder });
    },
  ],
  'history.retired': [alone({ type: 'history.retired', cause })],
  'rules.changed': [alone({ type: 'rules.changed', cause: 1, version: 2 })],
  'clock.stepped': [alone({ type: 'clock.stepped', cause: 1, offsetMs: 5000 })],
  'clock.set': [alone({ type: 'clock.set', cause: 1, byMs: 5000, reservations: [] })],
  'log.restored': [alone({ type: 'log.restored', by, epoch: 2 })],
};

function documented() {
  const names = (cell: string) => [...cell.matchAll(/`(.+?)`/g)].map(([, name]) => name!).sort();
  const rows = readFileSync(join(__dirname, 'evolve/README.md'), 'utf8')
    .split('\n')
    .filter((line) => line.startsWith('| `'));
  return Object.fromEntries(
    rows.flatMap((row) => {
      const [, types, always, sometimes] = row.split('|').map(names);
      return types!.map((type) => [type, { always, sometimes }]);
    }),
  );
}

test('each event calls the watchers that the table says', () => {
  const calls = new Map<string, Set<string>[]>();
  for (const run of Object.values(cases).flat()) run(new Log(calls));
  const observed = Object.keys(cases).map((type) => {
    const all = [...new Set(calls.get(type)!.flatMap((called) => [...called]))].sort();
    const always = all.filter((name) => calls.get(type)!.every((called) => called.has(name)));
    return [type, { always, sometimes: all.filter((name) => !always.includes(name)) }];
  });
  expect(Object.fromEntries(observed)).toEqual(documented());
});
