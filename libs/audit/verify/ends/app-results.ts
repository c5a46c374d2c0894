import { type Configuration, countIndexes, type AppEnded } from '#contracts';
import type { AuditedApp, TaskTally } from '../grants/entries';

export function tallyOf(app: AuditedApp, name: string): TaskTally {
  const tallies = (app.tallies ??= new Map<string, TaskTally>());
  let tally = tallies.get(name);
  if (!tally) {
    const record = app.tasks.get(name)?.record;
    tally = { leastCount: record ? countIndexes(record) : Infinity, settled: 0, failed: 0, lossAt: 0 };
    tallies.set(name, tally);
  }
  return tally;
}

export const exitOf = ({ reason, exitCode }: Pick<AppEnded, 'reason' | 'exitCode'>): string =>
  `${reason} ${exitCode}`;

export function hasTrueExit({ tallies }: AuditedApp, end: AppEnded): boolean {
  if (end.reason === undefined && end.exitCode === undefined) return true;
  return (
    end.state === 'failed' && [...(tallies?.values() ?? [])].some(({ exits }) => exits?.has(exitOf(end)))
  );
}

export function hasSucceeded(app: AuditedApp): boolean {
  if (app.master !== undefined) {
    const { settled, failed } = tallyOf(app, app.master);
    return settled > failed;
  }
  if (app.open || app.containers.length > 0) return false;
  return [...app.tasks.keys()]
    .map((name) => tallyOf(app, name))
    .every(({ settled, leastCount }) => settled >= leastCount);
}

function hasHadLeases({ tasks, tallies }: AuditedApp): boolean {
  return [...(tallies ?? [])].some(
    ([name, { settled, lossAt }]) => (settled > 0 || lossAt > 0) && !tasks.get(name)?.record.command,
  );
}

export function mayHaveFailed(app: AuditedApp, { appExpiry }: Configuration, rules: number): boolean {
  // The log does not show the silence of an app that holds leases.
  if (appExpiry > 0 && app.containers.some(({ task }) => !task.command)) return true;
  if (appExpiry > 0 && rules === 1 && hasHadLeases(app)) return true;
  if (app.master !== undefined) return tallyOf(app, app.master).failed > 0;
  if (app.open) return false;
  return [...app.tasks].some(([name, { record }]) => tallyOf(app, name).failed > (record.maxFailures ?? 0));
}
