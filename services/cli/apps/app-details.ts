import type { AppView, ContainerView, DescribedTask, Reason } from '#contracts';
import { durationText } from '#core/queues/format-settings';
import { amounts } from '../terminal/amounts';
import { table } from '../terminal/table';
import { exitText, idleText, runTime } from './ending-text';
import { FailedIndexes, hasFailed } from './failed-indexes';

export interface AppDetails {
  app: AppView;
  tasks: DescribedTask[];
  /** In the order of their last change. */
  containers: ContainerView[];
  /** Why its tasks wait, as `app.why` gives it. */
  reasons?: Reason[];
}

const containersShown = 50;

const withheldText = {
  private: "(only its owner and the cluster's admins may see it)",
  erased: '(erased)',
  altered: '(not shown, since it does not match its hash; have an admin run "allot audit verify")',
};

/** As it could be typed into a shell. */
const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

function fields(values: Record<string, string | undefined>): string[] {
  return Object.entries(values).flatMap(([name, value]) => (value ? [`  ${name.padEnd(11)}${value}`] : []));
}

function appLines(app: AppView, reason: Reason | undefined, nowMs: number): string[] {
  const waited = runTime({ startedAt: app.submittedAt, endedAt: app.startedAt }, nowMs);
  return [
    `App ${app.id}${app.name === app.id ? '' : ` (${app.name})`}`,
    ...fields({
      State: app.state,
      Message: app.message,
      User: app.user,
      Queue: `${app.queue}, priority ${app.priority}`,
      Tags: app.tags.join(', '),
      After: app.after?.join(', '),
      Submitted: app.submittedAt,
      Started: app.startedAt && `${app.startedAt}, after ${waited}`,
      Ended: app.endedAt,
      'Run time': app.startedAt && runTime(app, nowMs),
      Waiting: reason?.message,
    }),
  ];
}

function taskLines(task: DescribedTask, reason: Reason | undefined, hasEnded: boolean): string[] {
  const { name, count, listed, done, failed, running, pending, blocked = 0, delayed = 0 } = task;
  const unfinished = hasEnded ? (listed ?? count) - done - failed - running : 0;
  const counts = Object.entries({
    done,
    failed,
    running,
    waiting: pending + blocked,
    'to retry': delayed,
    unfinished,
  })
    .filter(([, number]) => number > 0)
    .map(([word, number]) => `${number} ${word}`);
  return [
    '',
    `${task.master ? 'Master' : 'Task'} ${name}`,
    ...fields({
      Command: task.withheld ? withheldText[task.withheld] : task.command?.map(quoted).join(' '),
      Folder: task.cwd,
      Resources: amounts(task.resources),
      'Time limit': task.maxRuntime === undefined ? undefined : durationText(task.maxRuntime),
      After: task.after?.join(', '),
      Indexes: `${listed === undefined ? '' : `${listed} of `}${count}${counts.length > 0 ? `: ${counts.join(', ')}` : ''}`,
      Waiting: reason?.message,
    }),
  ];
}

function containerRow(container: ContainerView, nowMs: number): (string | number)[] {
  const { id, task, index, attempt, node, state, usage, error } = container;
  return [
    ...[id, task, index, attempt, node, state, exitText(container), runTime(container, nowMs)],
    usage ? `${Number(usage.cpuSeconds.toFixed(1))}s` : '-',
    usage ? `${Math.ceil(usage.peakMemory)} MiB` : '-',
    usage?.gpuUtilization === undefined ? '-' : `${usage.gpuUtilization}%`,
    usage?.peakGpuMemory === undefined ? '-' : `${Math.ceil(usage.peakGpuMemory)} MiB`,
    error ?? '-',
  ];
}

/** The failures that stand, then what runs, then the failures that a retry made good, then the rest. */
export function containersInOrder(containers: ContainerView[]): ContainerView[] {
  const keyOf = ({ task, index }: ContainerView): string => `${task} ${index}`;
  const latest = new Map(containers.map((container) => [keyOf(container), container]));
  const rankOf = (container: ContainerView): number => {
    if (container.state !== 'ended') return 1;
    if (!hasFailed(container)) return 3;
    return latest.get(keyOf(container)) === container ? 0 : 2;
  };
  return containers
    .map((one) => ({ one, rank: rankOf(one) }))
    .sort(
      ({ one: a, rank }, { one: b, rank: other }) =>
        rank - other ||
        Number(a.task > b.task) - Number(a.task < b.task) ||
        a.index - b.index ||
        a.attempt - b.attempt,
    )
    .map(({ one }) => one);
}

/** The containers that the table lists. */
export function listedContainers(containers: ContainerView[], all = false): ContainerView[] {
  return containersInOrder(containers).slice(0, all ? Infinity : containersShown);
}

export function detailLines(
  { app, tasks, containers, reasons = [] }: AppDetails,
  all: boolean,
  nowMs: number,
): string[] {
  // An app with no tasks has its reason under an empty name.
  const reasonOf = new Map(reasons.map((reason) => [reason.task, reason]));
  const head = 'CONTAINER TASK INDEX ATTEMPT NODE STATE EXIT TIME CPU PEAK-MEMORY GPU GPU-MEMORY ERROR'.split(
    ' ',
  );
  const rows = listedContainers(containers, all).map((container) => containerRow(container, nowMs));
  const filled = head.flatMap((_, column) => (rows.some((row) => row[column] !== '-') ? [column] : []));
  const failed = new FailedIndexes();
  for (const container of containers) if (container.state === 'ended') failed.take(container);
  const more = containers.length - rows.length;
  const ending = [
    ...(more > 0 ? [`${more} more container(s); --all lists them.`] : []),
    ...failed.lines(app.id),
    ...containers
      .flatMap((container) => idleText(container) ?? [])
      .slice(0, all ? Infinity : containersShown),
  ];
  const drawn = table(
    filled.map((column) => head[column]!),
    rows.map((row) => filled.map((column) => row[column]!)),
  );
  return [
    ...appLines(app, reasonOf.get(''), nowMs),
    ...tasks.flatMap((task) => taskLines(task, reasonOf.get(task.name), app.endedAt !== undefined)),
    ...[drawn, ending].flatMap((lines) => (lines.length > 0 ? ['', ...lines] : [])),
  ];
}
