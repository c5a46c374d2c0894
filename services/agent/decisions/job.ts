import type { JobFacts, SignalCause, Signalled } from './journal';

// When a job is signalled. Each answer follows from the journal and the scheduler's latest orders, so a new agent
// goes on exactly where the last one stopped.

/** What is asked of a job now. None of it is stored: the scheduler's next answer says it again. */
export interface Demands {
  /** `deadline` is as the scheduler wrote it, and `deadlineMs` the same on this machine's clock. */
  warning?: { deadline: string; deadlineMs: number };
  stop?: boolean;
  /** The stop is for its `maxRuntime`. */
  timedOut?: boolean;
  /** Seconds in which it may save its work before that stop. */
  grace?: number;
  /** Seconds, if they have changed since its grant. */
  maxRuntime?: number;
  /** The agent is ending its jobs, and gives them until then. */
  leavingByMs?: number;
  /** MiB that it was seen to use, which is over its limit. */
  overLimit?: number;
}

export interface Situation extends Demands {
  facts: JobFacts;
  killGraceMs: number;
  hearing: Hearing;
}

/** How long the agent waits to hear of an extension before it ends a job by its own clock. */
export interface Hearing {
  /** After the job's time is up. */
  forMs: number;
  /** At least until then. */
  untilMs: number;
}

export function recordedRuntimeOf({ retimed, job }: JobFacts): number | undefined {
  return (retimed ?? job)?.maxRuntime;
}

function timeoutAtMs({ facts, hearing, maxRuntime = recordedRuntimeOf(facts) }: Situation): number {
  if (!facts.job || maxRuntime === undefined) return Infinity;
  return Math.max(facts.job.atMs + maxRuntime * 1000 + hearing.forMs, hearing.untilMs);
}

/** A warning alone never leads to a kill: it may have been withdrawn while the agent could not hear. */
function killAtMs({ facts, leavingByMs = Infinity }: Situation): number | undefined {
  const ending = facts.signals.find(({ cause }) => cause !== 'warning');
  return ending && Math.min(ending.deadlineMs, leavingByMs);
}

function causeToEnd(situation: Situation, nowMs: number): SignalCause | undefined {
  const { facts, stop, timedOut, leavingByMs } = situation;
  if (facts.exit || facts.shutdown) return 'leftovers';
  if (stop) return timedOut ? 'timeout' : 'stop';
  if (nowMs >= timeoutAtMs(situation)) return 'timeout';
  return leavingByMs === undefined ? undefined : 'leaving';
}

function beginEnd(situation: Situation, cause: SignalCause, nowMs: number): Signalled {
  const { facts, warning, killGraceMs } = situation;
  const warned = facts.signals.findLast((signalled) => signalled.cause === 'warning');
  const grace = situation.grace ?? (cause === 'timeout' ? facts.job?.grace : undefined) ?? 0;
  const graceEndsAtMs = nowMs + Math.max(killGraceMs, grace * 1000);
  if (warned && (nowMs <= warned.deadlineMs || warned.warning === warning?.deadline)) {
    // It has had its SIGTERM. A wrapper such as `sh -c` dies of that at once, and what it started keeps the whole grace.
    // So does a job whose time runs out while it saves.
    const keepsGrace = cause === 'leftovers' || cause === 'timeout';
    const deadlineMs = keepsGrace ? warned.deadlineMs : Math.min(warned.deadlineMs, graceEndsAtMs);
    return { cause, deadlineMs, warning: warned.warning };
  }
  return { cause, signal: facts.shutdown ? undefined : 'TERM', deadlineMs: graceEndsAtMs };
}

function isSignallable({ process, empty, signals }: JobFacts): boolean {
  return process !== undefined && !empty && !signals.some(({ signal }) => signal === 'KILL');
}

/** What the monitor should do now, if anything. */
export function nextSignal(situation: Situation, nowMs: number): Signalled | undefined {
  const { facts, warning, overLimit, killGraceMs } = situation;
  if (!isSignallable(facts)) return undefined;
  if (overLimit) return { cause: 'out-of-memory', signal: 'KILL', deadlineMs: nowMs, memory: overLimit };
  const killAt = killAtMs(situation);
  if (killAt !== undefined) return nowMs >= killAt ? { ...facts.signals.at(-1)!, signal: 'KILL' } : undefined;
  const cause = causeToEnd(situation, nowMs);
  if (cause) return beginEnd(situation, cause, nowMs);
  if (!warning || facts.signals.some((signalled) => signalled.warning === warning.deadline)) return undefined;
  // An agent that was away for the whole grace still gives the job some.
  const deadlineMs = warning.deadlineMs > nowMs ? warning.deadlineMs : nowMs + killGraceMs;
  return { cause: 'warning', signal: 'TERM', deadlineMs, warning: warning.deadline };
}

/** When `nextSignal` may next have something to do with no news. */
export function nextSignalAtMs(situation: Situation): number {
  return isSignallable(situation.facts) ? (killAtMs(situation) ?? timeoutAtMs(situation)) : Infinity;
}
