import { type Event, eventScopes, ignoreEvent } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { findContainer } from '#core/cluster/lookup';
import { parentPathOf } from '#core/queues/tree';
import { audienceOf } from '#core/views/audience';
import { indexName, mappingChangedBy, settingNamesOf } from './setting-names';

/** Raised with any change to which keys an event has. An index of another format is built again. */
export const indexFormat = 3;

/**
 * A `claim` is the position of a preemption's acceptance. The only `ending` with a key is `preempted`. A `workflow`
 * and a `setting` go by their `indexName`.
 */
export const subjectKinds = [
  'app',
  'node',
  'reservation',
  'user',
  'queue',
  'type',
  'claim',
  'ending',
  'workflow',
  'setting',
  'tally',
  'audience',
] as const;
export type SubjectKind = (typeof subjectKinds)[number];
export type Note = (kind: SubjectKind, name: string) => void;

/** The names under `tally`: events that a story counts, or takes the latest of, without reading the others. */
export const tallies = {
  life: (node: string): string => `life ${node}`,
  granted: (node: string): string => `granted ${node}`,
  lost: (node: string): string => `lost ${node}`,
  remapped: (workflow: string): string => `remapped ${indexName(workflow)}`,
  mapped: (workflow: string): string => `mapped ${indexName(workflow)}`,
  unmapped: (workflow: string): string => `unmapped ${indexName(workflow)}`,
  updated: (workflow: string): string => `updated ${indexName(workflow)}`,
};

/** The names under `audience`: who may read an event, beside admins and auditors. No user's name has a space. */
export const audiences = {
  owner: (user: string): string => user,
  everyone: 'all users',
  /** An `app.erased` of format 1 does not name the owner, and its app may have left the state. The archive has it. */
  unknownOwner: 'unknown owner',
};

function noteAudience(state: Cluster, event: Event, note: Note): void {
  const audience = audienceOf(state, event);
  if (audience.to === 'owner') note('audience', audiences.owner(audience.user));
  else if (audience.to === 'everyone') note('audience', audiences.everyone);
  else if (eventScopes[event.type] !== 'auditors') note('audience', audiences.unknownOwner);
}

/** Indexes the event under a queue and its ancestors. Root is left out, since every event would match it. */
function noteQueue(path: string, note: Note): void {
  for (let queue = path; queue.includes('.'); queue = parentPathOf(queue)) note('queue', queue);
}

function noteApp(state: Cluster, id: string, note: Note): void {
  note('app', id);
  const app = state.apps.get(id);
  if (!app) return;
  note('user', app.user);
  noteQueue(app.queuePath, note);
  if (app.submission.workflow !== undefined) note('workflow', indexName(app.submission.workflow));
  if (app.reservation) note('reservation', app.reservation.id);
}

function noteReservation(state: Cluster, id: string, note: Note): void {
  note('reservation', id);
  const reservation = state.reservations.get(id);
  if (!reservation) return;
  note('user', reservation.user);
  noteQueue(reservation.queuePath, note);
}

/** A preemption's later events name only their cause, so the app or reservation that gains is looked up. */
function noteBeneficiary(state: Cluster, cause: number, note: Note): void {
  const [proposal, claim] = [state.proposals.get(cause)?.event, state.claims.get(cause)];
  const app = proposal?.app ?? claim?.holds[0]?.task.app.id;
  const reservation = proposal?.reservation ?? claim?.reserved?.reservation.id;
  if (app !== undefined) noteApp(state, app, note);
  if (reservation !== undefined) noteReservation(state, reservation, note);
}

/** A victim's later events name only the container, so its warning gives the preemption that they belong to. */
function noteVictim(state: Cluster, id: string, note: Note): void {
  const warning = findContainer(state, id)?.warning;
  if (warning) note('claim', String(warning.claim));
}

/** A key such as `root.ml.train.weight` holds the queue's path, if the queue was or is there. */
function noteChangedQueues(state: Cluster, event: Event & { type: 'config.applied' }, note: Note): void {
  for (const { key, from, to } of event.changes) {
    const path = key.includes('@') ? key.slice(key.lastIndexOf('@') + 1) : key;
    const isQueue =
      (from === null || to === null) &&
      typeof (from ?? to) === 'string' &&
      /capacity|weight/.test(String(from ?? to));
    let queue = path;
    while (!isQueue && queue.includes('.') && !state.queues.has(queue)) queue = parentPathOf(queue);
    if (path.startsWith('root.')) noteQueue(queue, note);
  }
}

function noteChangedSettings({ changes }: Event & { type: 'config.applied' }, note: Note): void {
  for (const change of changes) {
    for (const name of settingNamesOf(change)) note('setting', indexName(name));
    const workflow = mappingChangedBy(change)?.workflow;
    if (workflow === undefined) continue;
    note('workflow', indexName(workflow));
    note('tally', tallies.remapped(workflow));
  }
}

function noteNodeTallies(event: Event, node: string, note: Note): void {
  if (event.type === 'container.granted') note('tally', tallies.granted(node));
  else if (event.type === 'container.ended' || event.type === 'container.stopping') {
    if (event.reason === 'node-lost') note('tally', tallies.lost(node));
  } else if (event.type.startsWith('node.') || event.type.startsWith('maintenance.'))
    note('tally', tallies.life(node));
}

/** Calls `note` for each subject of an event, given the state just before it. A subject may come more than once. */
export function noteSubjects(state: Cluster, event: Event, note: Note): void {
  const named = event as Partial<
    Record<'app' | 'node' | 'reservation' | 'queue' | 'container' | 'by', string>
  >;
  const node =
    named.node ?? (named.container === undefined ? undefined : findContainer(state, named.container)?.nodeId);
  note('type', event.type);
  if (named.app !== undefined) noteApp(state, named.app, note);
  if (node !== undefined) {
    note('node', node);
    noteNodeTallies(event, node, note);
  }
  if (named.reservation !== undefined) noteReservation(state, named.reservation, note);
  if (named.queue !== undefined) noteQueue(named.queue, note);
  if (named.by !== undefined && named.by !== node) note('user', named.by);
  noteAudience(state, event, note);
  noteImpliedSubjects(state, event, note);
}

/** Events that are about nothing but what their `app`, `node`, `queue` and like fields name. */
// prettier-ignore
type NamesAllItsSubjects =
  | 'budget.opened' | 'budget.renewed' | 'budget.carried'
  | 'credential.issued' | 'credential.revoked' | 'queue.created' | 'queue.removed'
  | 'node.registered' | 'node.changed' | 'node.assigned' | 'node.draining' | 'node.drained' | 'node.revived'
  | 'maintenance.planned' | 'maintenance.started' | 'maintenance.ended'
  | 'node.lost' | 'node.removed'
  | 'app.admitted' | 'app.ended' | 'app.erased'
  | 'container.entered'
  | 'container.idle' | 'container.cleared' | 'gpus.measured'
  | 'node.silent' | 'app.paused' | 'app.resumed' | 'retry.due'
  | 'task.ready'
  | 'task.added' | 'task.changed' | 'task.waiting' | 'hold.placed' | 'hold.ended'
  | 'limit.held' | 'limit.released'
  | 'container.granted' | 'container.stopping'
  | 'container.stuck'
  | 'reservation.created' | 'reservation.updated' | 'reservation.started' | 'reservation.recurred'
  | 'rules.changed' | 'clock.stepped' | 'clock.set'
  | 'reservation.ended' | 'room.reserved' | 'room.released' | 'log.restored' | 'history.retired';

function noteImpliedSubjects(state: Cluster, event: Event, note: Note): void {
  switch (event.type) {
    case 'container.warned':
      return note('claim', String(event.cause));
    case 'container.spared':
      return noteVictim(state, event.container, note);
    case 'container.ended':
      if (event.reason !== 'preempted') return;
      note('ending', event.reason);
      return noteVictim(state, event.container, note);
    case 'app.submitted':
      if (event.workflow === undefined) return;
      note('workflow', indexName(event.workflow));
      return note(
        'tally',
        tallies[event.priorityRule.rule === 'workflow' ? 'mapped' : 'unmapped'](event.workflow),
      );
    case 'app.updated': {
      const workflow = state.apps.get(event.app)?.submission.workflow;
      const isOnlyRuntime =
        event.maxRuntime !== undefined && (event.askedQueue ?? event.askedPriority) === undefined;
      return workflow === undefined || isOnlyRuntime ? undefined : note('tally', tallies.updated(workflow));
    }
    case 'config.applied':
      noteChangedSettings(event, note);
      return noteChangedQueues(state, event, note);
    case 'budget.reached':
      return event.user === undefined ? undefined : note('user', event.user);
    case 'preemption.proposed':
      return event.nodes.forEach((id) => note('node', id));
    case 'preemption.accepted':
    case 'preemption.rejected':
    case 'preemption.withdrawn':
      return noteBeneficiary(state, event.cause, note);
    default:
      return ignoreEvent<NamesAllItsSubjects>(event.type);
  }
}
