import { queuesDownTo, settingOf } from '#audit/verify/arithmetic/queue-rules';
import type { TaskRecord } from '#contracts';
import type { Ledger } from '../ledger';
import type { CheckedEvent } from '../logged-event';
import type { EventRule } from '../rule';
import { delayBy } from './backfill';

const secondsIn = ({ config }: Ledger, queue: string, key: 'maxRuntime' | 'defaultRuntime'): number =>
  settingOf(queuesDownTo(config, queue), key) || Infinity;

/** The tasks that an event adds, or gives more containers, and their queue. */
function askedBy(ledger: Ledger, event: CheckedEvent): [queue: string, tasks: TaskRecord[]] {
  if (event.type === 'app.submitted')
    return [event.queue, [...event.tasks, ...(event.master ? [event.master] : [])]];
  if (event.type !== 'task.added' && event.type !== 'task.changed') return ['root', []];
  const app = ledger.apps.get(event.app);
  const grows = app && event.task.count > (app.tasks.get(event.task.name)?.count ?? -1);
  return grows ? [app.queue, [event.task]] : ['root', []];
}

/** New work has a limit if its queue has any, and none above the maximum. */
export const runtimeLimited: EventRule = (ledger, event) => {
  const [queue, tasks] = askedBy(ledger, event);
  return tasks
    .filter(({ maxRuntime }) =>
      maxRuntime === undefined
        ? Math.min(secondsIn(ledger, queue, 'defaultRuntime'), secondsIn(ledger, queue, 'maxRuntime')) <
          Infinity
        : maxRuntime > secondsIn(ledger, queue, 'maxRuntime'),
    )
    .map(({ name }) => `${name} may run for longer than ${queue} allows`)[0];
};

/** Neither by more time nor by a move does an owner get past the maximum, or keep room that was only lent. */
export const runtimeChanged: EventRule = (ledger, event) => {
  if (event.type !== 'app.updated' || event.by === 'admin') return undefined;
  const { app, queue, maxRuntime } = event;
  if (maxRuntime === undefined && queue === ledger.apps.get(app)?.queue) return undefined;
  const mostMs = secondsIn(ledger, queue, 'maxRuntime') * 1000;
  if ((maxRuntime ?? 0) * 1000 > mostMs) return `${app} passes the maxRuntime of ${queue}`;
  for (const one of ledger.containers().filter((other) => other.app === app && !other.stopping)) {
    const endsAtMs = maxRuntime === undefined ? one.endsAtMs : one.startedAtMs + maxRuntime * 1000;
    if (endsAtMs - one.startedAtMs > mostMs) return `a container of ${app} passes the maxRuntime of ${queue}`;
    const delay = one.backfilled && endsAtMs > one.endsAtMs && delayBy(ledger, one.node, endsAtMs);
    if (delay) return delay;
  }
  return undefined;
};

/** The scheduler stops a container for its time exactly when that is up: not before, and not as preempted after. */
export const timeout: EventRule = (ledger, event) => {
  if (event.type !== 'container.stopping' && event.type !== 'container.ended') return undefined;
  const container = ledger.container(event.container);
  if (!container || container.stopping || event.by !== undefined) return undefined;
  const isUp = event.atMs >= container.endsAtMs;
  if (event.reason === 'timeout' && !isUp) return `${event.container} had time left`;
  const isTaken = event.type === 'container.stopping' && event.reason === 'preempted';
  return isTaken && isUp ? `${event.container} had run out of time` : undefined;
};

/** A new task has every resource for which its queue has a default, unless it declined that with a zero. */
export const defaultSize: EventRule = (ledger, event) => {
  if (event.type === 'task.changed') return undefined;
  const [queue, tasks] = askedBy(ledger, event);
  for (const { name, asked, resources, stated = {}, devices } of tasks) {
    const named = Object.keys({ ...stated, ...(asked ?? resources) });
    for (const key of [
      'defaultResources',
      ...(devices?.includes('gpu') ? ['defaultPerGpu' as const] : []),
    ] as const) {
      const defaults = queuesDownTo(ledger.config, queue).flatMap(({ rules }) =>
        Object.entries(rules[key] ?? {}),
      );
      const lacks = [...new Map(defaults)].find(
        ([kind, amount]) => amount > 0 && !named.some((one) => one.startsWith(kind)),
      );
      if (lacks) return `${name} lacks the ${lacks[0]} of ${key}`;
    }
  }
  return undefined;
};
