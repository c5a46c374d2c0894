import { withMaxRuntime } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import { endsAtMs, isWarned } from '#core/cluster/claims';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { App, Container } from '#core/cluster/entities';
import { containerId } from '#core/cluster/lookup';
import { isAdmin } from '#core/cluster/people';
import { keptOn } from '#core/cluster/runs';
import { DueTimes } from '#core/placement/holds/backfill';
import { mayRunUntilMs } from '#core/placement/rules/maintenance';
import { durationText } from '#core/queues/format-settings';
import type { QueueSettings } from '#core/queues/tree';
import { isPastMaxRuntime, maxRuntimeText } from './runtime-limits';
import { requireRoomForKinds } from './waiting-kinds';

const runningOf = ({ tasks }: App): Container[] =>
  tasks.flatMap(({ runningContainers }) => [...(runningContainers ?? [])]).sort((a, b) => a.seq - b.seq);

export function changesRuntime(app: App, seconds: number): boolean {
  return (
    app.tasks.some(({ record }) => record.maxRuntime !== seconds) ||
    runningOf(app).some(({ maxRuntime }) => maxRuntime !== seconds)
  );
}

/** What others count on, and would lose if a running container went on until `untilMs`. */
function extensionProblemOf(
  state: Cluster,
  container: Container,
  untilMs: number,
  due: DueTimes,
): string | undefined {
  const node = container.node!;
  const mostUntil = (dueMs: number): string =>
    durationText(Math.floor((Math.max(dueMs, endsAtMs(container)) - container.startedAtMs) / 1000));
  const closesMs = mayRunUntilMs(state, container);
  if (untilMs > closesMs)
    return `must end before the maintenance of ${node.id}, which lets it run for ${mostUntil(closesMs)}`;
  if (container.backfilled && untilMs > due.of(node, container.task))
    return `was backfilled into room that ${node.id} keeps for other work, which lets it run for ${mostUntil(due.of(node, container.task))}`;
  const isAwaited = keptOn(node).some(
    ({ first: { claim } }) => claim && endsAtMs(container) <= claim.deadlineMs,
  );
  return isAwaited && !isWarned(container)
    ? `is about to end, and a preemption on ${node.id} counts on its room`
    : undefined;
}

/** A node stops a process by the limit that it last heard of. */
function unheardWarnings(extended: Container[]): string[] {
  const nodes = extended.flatMap(({ task, node }) => (task.record.command ? node! : []));
  const silent = nodes.find((node) => node.silent);
  const old = nodes.find(({ description }) => !description.features?.includes('runtimes'));
  return [
    ...(silent
      ? [`maxRuntime: ${silent.id} is silent, and keeps to the earlier limit until it is heard again.`]
      : []),
    ...(old
      ? [`maxRuntime: the agent of ${old.id} may keep to the earlier limit; have an admin upgrade it.`]
      : []),
  ];
}

/**
 * Checks a new `maxRuntime` for an app that is in `leaf`, or moves there, and returns warnings. What would take from
 * others is refused, unless an admin of the cluster asks.
 */
export function checkRuntimeChange(
  { state, nowMs }: Draft,
  app: App,
  leaf: QueueSettings,
  seconds: number,
  user: string,
): string[] {
  const warnings: string[] = [];
  const leaveToAdmins = (code: 'invalid' | 'conflict', problem: string): void => {
    if (!isAdmin(state, user))
      throw new Refusal(code, `maxRuntime: ${problem}; only an admin can give it more.`);
    warnings.push(`maxRuntime: ${problem}.`);
  };
  if (isPastMaxRuntime(leaf, seconds))
    leaveToAdmins('invalid', `${durationText(seconds)} is above ${maxRuntimeText(leaf)}`);
  if (app.running > limits.movedContainers) {
    const message = `maxRuntime: the app has ${app.running} live containers, and at most ${limits.movedContainers} can change; try again when fewer run.`;
    throw new Refusal('conflict', message);
  }
  const tasks = app.tasks.map(({ record }) => ({
    field: 'maxRuntime',
    record: withMaxRuntime(record, seconds),
  }));
  requireRoomForKinds(state, app.user, tasks);

  const running = runningOf(app);
  const untilMsOf = ({ startedAtMs }: Container): number => startedAtMs + seconds * 1000;
  const over = running.find((one) => one.maxRuntime !== seconds && untilMsOf(one) <= nowMs);
  if (over) {
    const ran = durationText(Math.floor((nowMs - over.startedAtMs) / 1000));
    const message = `maxRuntime: counts from a container's start, and ${containerId(over)} has run for ${ran} already; give more than that, or kill the app.`;
    throw new Refusal('conflict', message);
  }
  const extended = running.filter(({ maxRuntime = Infinity }) => maxRuntime < seconds);
  const due = new DueTimes(state);
  for (const container of extended) {
    const problem = extensionProblemOf(state, container, untilMsOf(container), due);
    if (!problem) continue;
    leaveToAdmins('conflict', `container ${containerId(container)} ${problem}`);
    break;
  }

  const shortened = app.tasks.find(({ record }) => (record.maxRuntime ?? 0) > seconds)?.record;
  if (shortened)
    warnings.push(
      `maxRuntime: task ${quote(shortened.name)} had more, ${durationText(shortened.maxRuntime!)}.`,
    );
  if (app.tasks.some(({ stoppingContainers }) => stoppingContainers))
    warnings.push('maxRuntime: it is too late for the containers that are stopping.');
  return [...warnings, ...unheardWarnings(extended)];
}
