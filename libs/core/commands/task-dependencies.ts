import type { TaskRecord } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import type { App } from '#core/cluster/entities';
import { taskNamed } from '#core/cluster/tasks';
import { isSameJson } from '#core/collections/same-json';
import type { AskedTask } from './task-record';

const maxNamed = 10;

function checkNames({ field, record }: AskedTask, all: Map<string, TaskRecord>, master?: string): void {
  if (!record.after) return;
  const invalid = (words: string): Refusal => new Refusal('invalid', `${field}.after: ${words}.`);
  if (record.name === master) throw invalid("the master goes before the other tasks; use the app's after");
  for (const name of record.after) {
    if (name === master) throw invalid(`${quote(name)} is the master, with which the app ends; leave it out`);
    if (!all.has(name)) throw invalid(`the app has no task ${quote(name)}; name one that it has`);
  }
}

function cycleAmong(names: string[]): Refusal {
  const shown = names.slice(0, maxNamed).map(quote).join(' after ');
  const more = names.length > maxNamed ? ' after ...' : '';
  return new Refusal('invalid', `tasks: ${shown}${more} is a cycle, so none could start; break it.`);
}

/** Each name comes after those that it depends on. The depth is at most the number of an app's tasks. */
function sorted(names: string[], all: Map<string, TaskRecord>): string[] {
  const [done, path] = [new Set<string>(), new Set<string>()];
  const visit = (name: string): void => {
    if (done.has(name)) return;
    if (path.has(name)) throw cycleAmong([...[...path].slice([...path].indexOf(name)), name]);
    path.add(name);
    all.get(name)!.after?.forEach(visit);
    path.delete(name);
    done.add(name);
  };
  names.forEach(visit);
  return [...done];
}

function requireNotStarted(app: App, { field, record }: AskedTask): void {
  const before = taskNamed(app, record.name);
  if (!before || !record.after || isSameJson(record.after, before.record.after)) return;
  if (before.nextIndex === 0 && !before.round) return;
  const message = `${field}.after: ${quote(record.name)} has started, so it cannot wait for others; add a task under another name.`;
  throw new Refusal('conflict', message);
}

/**
 * Checks the `after` of new and changed tasks. Returns them with each behind those that it names, so that no event
 * names a task that is yet to come.
 */
export function checkTaskDependencies(asked: AskedTask[], master?: string, app?: App): AskedTask[] {
  if (!asked.some(({ record }) => record.after)) return asked;
  const all = new Map([...(app?.tasks ?? []), ...asked].map(({ record }) => [record.name, record]));
  const count = [...all.values()].reduce((sum, { after = [] }) => sum + after.length, 0);
  if (count > limits.taskDependencies) {
    const message = `tasks: an app's tasks may name ${limits.taskDependencies} dependencies together; join them in a task of count 0.`;
    throw new Refusal('invalid', message);
  }
  for (const task of asked) checkNames(task, all, master);
  const byName = new Map(asked.map((task) => [task.record.name, task]));
  const order = sorted([...byName.keys()], all);
  if (app) for (const task of asked) requireNotStarted(app, task);
  return order.flatMap((name) => byName.get(name) ?? []);
}
