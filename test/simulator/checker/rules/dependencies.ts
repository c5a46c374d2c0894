import type { Ledger } from '../ledger';
import type { EventRule } from '../rule';

function hasSucceeded(ledger: Ledger, app: string, task: string): boolean {
  const [record, entry] = [ledger.task({ app, task }), ledger.apps.get(app)!];
  if (!record || ledger.isBlocked({ app, task })) return false;
  if (ledger.containers().some((one) => one.app === app && one.task === task)) return false;
  const failed = entry.failures?.get(task) ?? 0;
  return ledger.wanted({ app, task }, record.count) === 0 && failed <= (record.maxFailures ?? 0);
}

/** An app or a task goes ahead only once all that it comes after have succeeded, and gets no room until then. */
export const dependencies: EventRule = (ledger, event) => {
  const unmetOf = (after: string[] = []): string | undefined => {
    const unmet = after.find((id) => ledger.apps.get(id)?.result !== 'succeeded');
    return unmet && `${unmet} has not succeeded`;
  };
  if (event.type === 'app.submitted') return event.gate === 'dependency' ? undefined : unmetOf(event.after);
  if (event.type === 'app.admitted') return unmetOf(ledger.apps.get(event.app)?.after);
  if (event.type === 'task.ready') {
    const unmet = ledger.task(event)?.after?.find((name) => !hasSucceeded(ledger, event.app, name));
    return unmet && `task ${unmet} has not succeeded`;
  }
  const takesRoom =
    event.type === 'container.granted' || event.type === 'hold.placed' || event.type === 'limit.held';
  return takesRoom && ledger.isBlocked(event) ? `${event.task} waits for its dependencies` : undefined;
};
