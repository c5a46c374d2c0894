import type { EventOf, EventType, LoggedEvent, NodeDescription, Slot, TaskRecord } from '#contracts';
import { shown } from '#config/changes';
import { amounts } from '../terminal/amounts';

const longestValue = 160;

const task = ({ name, count, indexes, resources, keepGoing }: TaskRecord): string =>
  `${name}: ${indexes?.length ? `${indexes.length} of ` : ''}${count} × ${amounts(resources)}${keepGoing ? ', keepGoing' : ''}`;

const omit = (): undefined => undefined;
const description = ({ capacity, accepting, problem }: NodeDescription): string =>
  [amounts(capacity), accepting === false ? 'not accepting' : [], problem ?? []].flat().join('; ');
const time = (atMs: number): string => new Date(atMs).toISOString();
const slots = (booked: Slot[]): string =>
  booked
    .map(
      ({ startMs, count, resources }) =>
        `${new Date(startMs).toISOString()}: ${count} × ${amounts(resources)}`,
    )
    .join('; ');

/** Events whose fields all fit on a line as they are. */
// prettier-ignore
type ShownAsLogged =
  | 'credential.issued' | 'credential.revoked' | 'queue.created' | 'queue.removed'
  | 'node.assigned' | 'node.draining' | 'node.drained' | 'node.revived' | 'node.lost' | 'node.removed'
  | 'maintenance.started'
  | 'node.silent' | 'app.paused' | 'app.resumed' | 'retry.due'
  | 'task.ready'
  | 'app.admitted' | 'app.updated' | 'app.ended' | 'app.erased' | 'task.waiting'
  | 'container.entered'
  | 'container.idle' | 'container.cleared'
  | 'hold.placed' | 'hold.ended'
  | 'limit.held' | 'limit.released'
  | 'container.granted' | 'container.stopping' | 'container.ended' | 'container.warned' | 'container.spared'
  | 'container.stuck'
  | 'preemption.accepted' | 'preemption.rejected' | 'preemption.withdrawn'
  | 'rules.changed' | 'clock.stepped' | 'clock.set'
  | 'reservation.started' | 'reservation.recurred' | 'reservation.ended' | 'room.released' | 'log.restored'
  | 'history.retired';

type Summaries<Fields> = {
  [Name in keyof Fields]?: (value: NonNullable<Fields[Name]>) => string | undefined;
};

const dateOf = (atMs: number): string => new Date(atMs).toISOString();

/** The fields that are too bulky for a line as they are. Undefined leaves one out; `--json` has them all. */
const summaries: { [Type in Exclude<EventType, ShownAsLogged>]: Summaries<EventOf<Type>> } = {
  'config.applied': { config: omit, changes: (changes) => changes.map(({ key }) => key).join(', ') },
  'budget.opened': { fromMs: time, untilMs: time },
  'budget.renewed': { fromMs: time, untilMs: time },
  'budget.carried': {
    used: (used) => used.map(({ queue, user }) => `${user} in ${queue}`).join(', ') || 'nothing',
  },
  'budget.reached': { spent: (hours) => String(Number(hours.toPrecision(6))), untilMs: time },
  'node.registered': { description },
  'node.changed': { description, changes: (changes) => changes.join(', ') },
  'maintenance.planned': { startMs: dateOf, untilMs: dateOf },
  'maintenance.ended': { startMs: dateOf },
  'app.submitted': {
    fingerprint: omit,
    priorityRule: ({ rule }) => rule,
    master: task,
    tasks: (tasks) => tasks.map(task).join('; '),
  },
  'task.added': { task },
  'task.changed': { task },
  'gpus.measured': {
    containers: (all) =>
      all.map(({ container, measured, used }) => `${container}: ${used} of ${measured} s`).join('; '),
  },
  'preemption.proposed': { resources: amounts },
  'reservation.created': { definition: omit, slots },
  'reservation.updated': { definition: omit, slots },
  'room.reserved': { resources: amounts },
};

/** Quoted unless it is one word, so that a user's text cannot pass for another field. */
function word(text: string): string {
  const short = text.length > longestValue ? `${text.slice(0, longestValue).toWellFormed()}…` : text;
  return /^[^\s"=]+$/.test(short) ? short : JSON.stringify(short);
}

/** Position, time, type, what it is about, and last who or what brought it about. */
export function eventLine(event: LoggedEvent): string {
  const {
    seq,
    at,
    writer: _writer,
    type,
    by,
    cause,
    ...rest
  } = event as LoggedEvent & Record<string, unknown>;
  const ofType = (summaries as Partial<Record<EventType, Summaries<Record<string, never>>>>)[type];
  const fields = Object.entries({ ...rest, by, cause }).flatMap(([name, value]) => {
    const text = value === undefined ? undefined : (ofType?.[name] ?? shown)(value as never);
    return text === undefined ? [] : `${name}=${word(text)}`;
  });
  return `${String(seq).padStart(8)}  ${at}  ${type.padEnd(20)}  ${fields.join(' ')}`;
}
