import { queuesDownTo } from '#audit/verify/arithmetic/queue-rules';
import { isUnder } from '../ledger';
import type { EventRule } from '../rule';

const hasSlot = (gate: string | undefined): boolean => gate !== 'app-limit' && gate !== 'dependency';

/** An app gets its turn only while its user, and each queue above it, runs fewer apps than it may. */
export const parallelApps: EventRule = (ledger, event) => {
  if (event.type !== 'app.submitted' && event.type !== 'app.admitted') return undefined;
  const app =
    event.type === 'app.submitted'
      ? { ...event, user: event.by, gate: 'app-limit' }
      : ledger.apps.get(event.app);
  if (!app || hasSlot(app.gate) || !hasSlot(event.gate)) return undefined;
  const { config } = ledger;
  const running = (): { user: string; queue: string }[] =>
    [...ledger.apps.values()].filter(({ ended, gate }) => !ended && hasSlot(gate));
  const byUser = new Map(Object.entries(config.maxParallelAppsByUser));
  const max = byUser.get(app.user) ?? byUser.get('*');
  if (max !== undefined && running().filter(({ user }) => user === app.user).length >= max)
    return `${app.user} runs ${max} apps already`;
  const full = queuesDownTo(config, app.queue).find(
    ({ path, rules: { maxParallelApps } }) =>
      maxParallelApps !== undefined &&
      running().filter(({ queue }) => isUnder(queue, path)).length >= maxParallelApps,
  );
  return full && `${full.path} passes its maxParallelApps`;
};

/** No app comes, by submission or by a move, into a queue that is stopped or full. */
export const queueAcceptsApp: EventRule = (ledger, event) => {
  if (event.type !== 'app.submitted' && event.type !== 'app.updated') return undefined;
  if (event.queue === ledger.apps.get(event.app)?.queue) return undefined;
  const from = ledger.apps.get(event.app)?.queue ?? '';
  for (const { path, rules } of queuesDownTo(ledger.config, event.queue)) {
    if (rules.state === 'stopped') return `${path} is stopped`;
    if (isUnder(from, path) || (rules.maxApps ?? rules.maxParallelApps) === undefined) continue;
    const apps = [...ledger.apps.values()].filter(({ ended, queue }) => !ended && isUnder(queue, path));
    if (apps.length >= (rules.maxApps ?? Infinity)) return `${path} passes its maxApps`;
    const movesRunning = from !== '' && hasSlot(ledger.apps.get(event.app)!.gate);
    if (
      movesRunning &&
      apps.filter(({ gate }) => hasSlot(gate)).length >= (rules.maxParallelApps ?? Infinity)
    )
      return `${path} passes its maxParallelApps`;
  }
  return undefined;
};
