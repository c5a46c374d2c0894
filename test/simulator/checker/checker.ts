import { Ledger } from './ledger';
import { type StoredCommit, eventsOf } from './logged-event';
import type { CommitRule, EventRule } from './rule';
import { knownNames, order, origin, writer } from './rules/history';
import { parallelApps, queueAcceptsApp } from './rules/admission';
import { backfill } from './rules/backfill';
import { budgetMark, withinBudget } from './rules/budgets';
import { dependencies } from './rules/dependencies';
import { gpuTime, idleGpus } from './rules/gpu-use';
import { heldRoom, holdNeeded, progress } from './rules/holds';
import { leftovers } from './rules/leftovers';
import { endsBeforeMaintenance, maintenanceOnTime } from './rules/maintenance';
import { nodeMatch, partition } from './rules/node-match';
import { deviceBinding, nodeRoom } from './rules/node-room';
import { proposed, stuck, warnedFirst } from './rules/preemption';
import { queueMax } from './rules/queue-max';
import { spentBudget, userMax } from './rules/quotas';
import { outlivesAbsence, recursOnTime, reservationStarted, withinPlan } from './rules/reservations';
import { defaultSize, runtimeChanged, runtimeLimited, timeout } from './rules/task-terms';
import { gangWhole, indexOnce, retries, taskMayRun } from './rules/tasks';

const eventRules: Record<string, EventRule> = {
  order,
  origin,
  writer,
  'known-names': knownNames,
  'node-match': nodeMatch,
  'ends-before-maintenance': endsBeforeMaintenance,
  'maintenance-on-time': maintenanceOnTime,
  partition,
  'held-room': heldRoom,
  'hold-needed': holdNeeded,
  'parallel-apps': parallelApps,
  welcome: queueAcceptsApp,
  progress,
  'node-room': nodeRoom,
  'device-binding': deviceBinding,
  'queue-max': queueMax,
  'budget-mark': budgetMark,
  'within-budget': withinBudget,
  'user-max': userMax,
  'spent-budget': spentBudget,
  'index-once': indexOnce,
  'task-may-run': taskMayRun,
  dependencies,
  retries,
  backfill,
  'runtime-limited': runtimeLimited,
  'runtime-changed': runtimeChanged,
  timeout,
  'default-size': defaultSize,
  proposed,
  'warned-first': warnedFirst,
  stuck,
  'gpu-time': gpuTime,
  'idle-gpus': idleGpus,
  'within-plan': withinPlan,
  'reservation-started': reservationStarted,
  'outlives-absence': outlivesAbsence,
  'recurs-on-time': recursOnTime,
};
const commitRules: Record<string, CommitRule> = { leftovers, 'gang-whole': gangWhole };
const [namedEventRules, namedCommitRules] = [Object.entries(eventRules), Object.entries(commitRules)];

export const ruleNames = [...Object.keys(eventRules), ...Object.keys(commitRules)];

export interface Violation {
  seq: number;
  rule: string;
  problem: string;
}

/**
 * Checks a log against the scheduler's invariants. It shares no code with the scheduler, and so none of its
 * faults.
 */
export class Checker {
  readonly ledger = new Ledger();

  take(commit: StoredCommit, events = eventsOf(commit)): Violation[] {
    const { ledger } = this;
    const violations: Violation[] = [];
    const note = (seq: number, rule: string, problem: string | undefined): void => {
      if (problem !== undefined) violations.push({ seq, rule, problem });
    };
    for (const event of events) {
      for (const [name, rule] of namedEventRules) note(event.seq, name, rule(ledger, event));
      ledger.fold(event);
    }
    for (const [name, rule] of namedCommitRules) note(ledger.seq, name, rule(ledger));
    return violations;
  }
}

export function violationsIn(commits: StoredCommit[]): Violation[] {
  const checker = new Checker();
  return commits.flatMap((commit) => checker.take(commit));
}
