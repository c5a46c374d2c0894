import type { Reason } from '#contracts';
import { quote } from '#contracts/wire';
import { hasFailed, succeededTasksOf } from '#core/cluster/dependencies';
import type { App } from '#core/cluster/entities';
import { hasEnded, isBlocked } from '#core/cluster/tasks';

const maxNamed = 10;

function named(noun: string, names: string[]): string {
  const more = names.length > maxNamed ? ` and ${names.length - maxNamed} more` : '';
  return `${noun}${names.length > 1 ? 's' : ''} ${names.slice(0, maxNamed).map(quote).join(', ')}${more}`;
}

function waitFor(noun: string, left: string[]): string {
  return left.length > 0
    ? `asks for nothing until ${named(noun, left)} ${left.length > 1 ? 'have' : 'has'} succeeded.`
    : 'is about to ask, since its dependencies have succeeded.';
}

/** Why up to `max` of an app's tasks ask for nothing yet. An app without tasks gets one reason, whose task is empty. */
export function dependencyReasonsOf(app: App, max: number): Reason[] {
  if (hasEnded(app) || !(app.awaits ?? app.ordersTasks)) return [];
  const blocked = app.tasks.filter(isBlocked).slice(0, max);
  if (app.awaits) {
    const left = app.awaits.filter(({ ending }) => ending?.state !== 'succeeded').map(({ app }) => app);
    const message = `The app ${waitFor('app', left)}`;
    const names = blocked.length > 0 ? blocked.map(({ record }) => record.name) : [''];
    return names.map((task) => ({ code: 'dependency', task, message }));
  }
  const succeeded = succeededTasksOf(app);
  const failed = new Set(app.tasks.filter(hasFailed).map(({ record }) => record.name));
  return blocked.map(({ record: { name: task, after = [] } }) => {
    const left = after.filter((name) => !succeeded.has(name));
    const lost = left.filter((name) => failed.has(name));
    const words =
      lost.length > 0 ? `will not run, since ${named('task', lost)} failed.` : waitFor('task', left);
    return { code: 'dependency', task, message: `Task ${quote(task)} ${words}` };
  });
}
