import type { AppState, TaskRecord } from '#contracts';
import { identitiesIn } from '#core/resources/kinds';
import type { AwaitedFacts } from '../dependencies';
import type { App, AppSubmission, DelayedRetry, Task } from '../entities';
import type { Repeats } from '../repeats';
import { SharedValues } from './shared-values';

// Each type of rare facts omits what is in the row, and what `restore.ts` rebuilds or looks up. So a new field of an
// entity does not compile until it is either saved or listed here.

type TaskLinks = 'app' | 'ordinal' | 'shape' | 'account' | 'runningContainers' | 'stoppingContainers';
type TaskSums = 'pending' | 'blockedKind' | 'running' | 'holds' | 'limitHolds';
type InTaskRow = 'record' | 'setAt' | 'nextIndex' | 'done' | 'failed' | 'waitingSinceMs';
type RareTaskFacts = Omit<Task, TaskLinks | TaskSums | InTaskRow | 'repeats' | 'delayed'> & {
  repeats: Repeats | undefined;
  delayed: DelayedRetry[] | undefined;
};

export type TaskRow = [
  record: number,
  setAt: number,
  nextIndex: number,
  done: number,
  failed: number,
  waitingSinceMs: number | null,
  rare: RareTaskFacts,
];

type AppLinks = 'owner' | 'queue' | 'queueUser' | 'reservation' | 'master' | 'containers' | 'awaits';
type AppSums = 'asking' | 'holds' | 'used' | 'running' | 'pending' | 'bytes' | 'kinds' | 'ordersTasks';
type InAppRow = 'seq' | 'changed' | 'id' | 'user' | 'submission' | 'state' | 'priority' | 'tasks';
type RareAppFacts = Omit<
  App,
  AppLinks | AppSums | InAppRow | 'submittedAtMs' | 'startedAtMs' | 'queuePath' | 'retired'
> & {
  /** Set if it has been moved. */
  queuePath: string | undefined;
  awaits: AwaitedFacts[] | undefined;
  reservation: string | undefined;
  hasMaster: true | undefined;
  /** The kinds that its tasks once named, and name no more. */
  formerKinds: string[] | undefined;
};

export type AppRow = [
  seq: number,
  changed: number,
  id: string,
  user: string,
  fingerprint: string,
  submission: number,
  state: AppState,
  priority: number,
  submittedAtMs: number,
  startedAtMs: number | null,
  tasks: TaskRow[],
  rare: RareAppFacts,
];

/** Most apps ask for what others do. A row names its submission and its tasks' records by their places here. */
export interface AppTable {
  /** Their id, user and fingerprint are blank. */
  submissions: AppSubmission[];
  records: TaskRecord[];
  rows: AppRow[];
}

function taskRow(task: Task, records: SharedValues<TaskRecord>): TaskRow {
  const { record, setAt, nextIndex, done, failed, waitingSinceMs = null } = task;
  const rare: RareTaskFacts = {
    repeats: task.repeats.length > 0 ? task.repeats : undefined,
    waitingReason: task.waitingReason,
    noHoldUntilMs: task.noHoldUntilMs,
    ready: task.ready,
    stalls: task.stalls,
    round: task.round,
    delayed: task.delayed && [...task.delayed.values()],
    failedIndexes: task.failedIndexes,
    wasPreempted: task.wasPreempted,
  };
  return [records.placeOf(record), setAt, nextIndex, done, failed, waitingSinceMs, rare];
}

function formerKindsOf({ kinds, tasks }: App): string[] | undefined {
  if (!kinds) return undefined;
  const named = new Set(tasks.flatMap(({ record }) => identitiesIn(record.resources, record.devices)));
  return named.size < kinds.length ? kinds.filter((identity) => !named.has(identity)).sort() : undefined;
}

function rareOf(app: App): RareAppFacts {
  return {
    queuePath: app.queuePath === app.submission.queue ? undefined : app.queuePath,
    gate: app.gate,
    awaits: app.awaits?.map(({ app, ending }) => ({ app, ending })),
    reservation: app.reservation?.id,
    message: app.message,
    endedAtMs: app.endedAtMs,
    endSeq: app.endSeq,
    closedAtMs: app.closedAtMs,
    pause: app.pause,
    failure: app.failure,
    hasMaster: app.master && true,
    formerKinds: formerKindsOf(app),
  };
}

export function appTable(apps: App[]): AppTable {
  const [submissions, records] = [new SharedValues<AppSubmission>(), new SharedValues<TaskRecord>()];
  const blanks = { type: undefined, master: undefined, tasks: undefined, app: '', by: '', fingerprint: '' };
  const rows = apps.map((app): AppRow => {
    const { submission } = app;
    return [
      app.seq,
      app.changed,
      app.id,
      app.user,
      submission.fingerprint,
      submissions.placeOf({ ...submission, ...blanks }),
      app.state,
      app.priority,
      app.submittedAtMs,
      app.startedAtMs ?? null,
      app.tasks.map((task) => taskRow(task, records)),
      rareOf(app),
    ];
  });
  return { submissions: submissions.list, records: records.list, rows };
}
