import { constants } from 'node:os';
import type { Report, Usage } from '#contracts';
import type { JobFacts } from './journal';
export type Finished = Report['finished'][number];

/** What only the agent can add to a journal. */
export interface Findings {
  usage?: Usage;
  gpuTime?: Finished['gpuTime'];
  /** The kernel killed a process of the job at its cgroup's limit. */
  outOfMemory?: boolean;
  /** What is wrong with one of its GPUs. */
  gpuFault?: string;
  /** It never started. If the node is at fault, that costs the job nothing. */
  notStarted?: {
    error: string;
    byNode: boolean;
    /** The node can still start others. */
    onlyThisJob?: true;
  };
}

const signalNames = new Map(Object.entries(constants.signals).map(([name, number]) => [number, name]));

/** Why a process ended, going by the signals that came before its exit. */
function reasonOf(
  { beforeExit, shutdown }: JobFacts,
  exitAtMs: number,
): Pick<Finished, 'reason' | 'outlived'> {
  const warned = beforeExit.findLast(({ cause }) => cause === 'warning');
  const ending = beforeExit.find(({ cause }) => cause !== 'warning');
  if (ending?.cause === 'timeout') return { reason: 'timeout' };
  if (ending?.warning !== undefined || (warned && exitAtMs <= warned.deadlineMs))
    return { reason: 'preempted' };
  // After an order to stop, the scheduler puts the reason of its order in place of this one.
  if (ending || shutdown) return { reason: 'node-lost' };
  const outlived = warned && { deadline: warned.warning!, by: (exitAtMs - warned.deadlineMs) / 1000 };
  return { reason: 'exited', outlived };
}

/** The log has only the time of the report, which is later by however long the agent was away. */
function runSecondsOf({ job, exit }: JobFacts): number | undefined {
  return job && exit?.atMs ? Math.max(0, Math.round(exit.atMs - job.atMs)) / 1000 : undefined;
}

/** What the scheduler is told of a job that has no process left. */
export function outcomeOf(id: string, facts: JobFacts, findings: Findings, nowMs: number): Finished {
  const { notStarted } = findings;
  const usage = findings.usage && { ...findings.usage, runSeconds: runSecondsOf(facts) };
  const { exit, job, beforeExit } = facts;
  if (notStarted) return { id, error: notStarted.error, reason: notStarted.byNode ? 'node-lost' : 'exited' };
  if (!exit)
    return {
      id,
      reason: 'node-lost',
      nodeDied: true,
      error: 'Its monitor was killed, or the machine went down.',
    };
  const exitCode = exit.code ?? 128 + exit.signal!;
  const ended = { id, exitCode, usage, ...reasonOf(facts, exit.atMs ?? nowMs) };
  // A job that passes its limit while it answers a signal has still been taken for that signal's reason.
  const overLimit = beforeExit.find(({ cause }) => cause === 'out-of-memory');
  const wasEnding = beforeExit.some(({ cause }) => cause !== 'warning' && cause !== 'out-of-memory');
  if ((overLimit || findings.outOfMemory) && !wasEnding && ended.reason !== 'preempted') {
    const peak = Math.max(overLimit?.memory ?? 0, usage?.peakMemory ?? 0);
    const error = `It passed the ${job?.memoryLimit} MiB of memory that its task stated, with a peak of ${peak} MiB. Ask for more.`;
    return { id, exitCode, usage, reason: 'out-of-memory', error };
  }
  // As with a machine that dies, a job that brings down every GPU that it gets must be given up in the end.
  if (findings.gpuFault && exitCode !== 0 && ended.reason === 'exited')
    return { id, exitCode, usage, reason: 'node-lost', nodeDied: true, error: findings.gpuFault };
  if (exit.signal === undefined || ended.reason !== 'exited') return ended;
  return {
    ...ended,
    error: `The process was ended by ${signalNames.get(exit.signal) ?? `signal ${exit.signal}`}.`,
  };
}
