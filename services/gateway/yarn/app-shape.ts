import type { AppState, AppView, TaskView } from '#contracts';

export const yarnStates = [
  'NEW',
  'NEW_SAVING',
  'SUBMITTED',
  'ACCEPTED',
  'RUNNING',
  'FINISHED',
  'FAILED',
  'KILLED',
] as const;
export const finalStatuses = ['UNDEFINED', 'SUCCEEDED', 'FAILED', 'KILLED'] as const;

interface YarnStatus {
  state: (typeof yarnStates)[number];
  finalStatus: (typeof finalStatuses)[number];
}

/** In the order of an app's life. */
export const yarnStatuses: Record<AppState, YarnStatus> = {
  pending: { state: 'ACCEPTED', finalStatus: 'UNDEFINED' },
  running: { state: 'RUNNING', finalStatus: 'UNDEFINED' },
  succeeded: { state: 'FINISHED', finalStatus: 'SUCCEEDED' },
  failed: { state: 'FAILED', finalStatus: 'FAILED' },
  killed: { state: 'KILLED', finalStatus: 'KILLED' },
};
export const appStates = Object.keys(yarnStatuses) as AppState[];

/** Allot's apps have no type, so a tag carries it. */
export const typeTagPrefix = 'applicationtype:';
export const defaultType = 'YARN';

export function typeOf({ tags }: AppView): string {
  return tags.find((tag) => tag.startsWith(typeTagPrefix))?.slice(typeTagPrefix.length) ?? defaultType;
}

/** YARN's time for what has not happened is 0. */
export function msOf(time: string | undefined): number {
  return time === undefined ? 0 : Date.parse(time);
}

function progressOf(app: AppView, tasks: TaskView[]): number {
  if (app.endedAt !== undefined) return 100;
  const wanted = tasks.reduce((sum, { count, listed }) => sum + (listed ?? count), 0);
  const over = tasks.reduce((sum, { done, failed }) => sum + done + failed, 0);
  return wanted === 0 ? 0 : Math.min(100, (100 * over) / wanted);
}

/** `tasks` and `node` take calls of their own, so a list goes without them. */
export function appShape(
  app: AppView,
  nowMs: number,
  { tasks = [], node }: { tasks?: TaskView[]; node?: string } = {},
): object {
  const [startedTime, finishedTime] = [msOf(app.submittedAt), msOf(app.endedAt)];
  return {
    id: app.id,
    user: app.user,
    name: app.name,
    queue: app.queue,
    ...yarnStatuses[app.state],
    progress: progressOf(app, tasks),
    diagnostics: app.message ?? '',
    trackingUI: 'UNASSIGNED',
    applicationType: typeOf(app),
    applicationTags: app.tags.filter((tag) => !tag.startsWith(typeTagPrefix)).join(','),
    priority: app.priority,
    startedTime,
    launchTime: msOf(app.startedAt),
    finishedTime,
    elapsedTime: Math.max(0, (finishedTime || nowMs) - startedTime),
    amHostHttpAddress: node,
    allocatedMB: app.used.memory ?? 0,
    allocatedVCores: Math.ceil(app.used.vcores ?? 0),
    reservedMB: app.held.memory ?? 0,
    reservedVCores: Math.ceil(app.held.vcores ?? 0),
    runningContainers: app.running,
    unmanagedApplication: false,
  };
}
