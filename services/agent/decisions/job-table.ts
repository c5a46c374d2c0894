import type { Report, ReportAnswer, StartOrder } from '#contracts';
import {
  type Demands,
  type Hearing,
  type Situation,
  nextSignal,
  nextSignalAtMs,
  recordedRuntimeOf,
} from './job';
import { type JobFacts, type JournalEntry, type Signalled, factsOf } from './journal';
import { type Findings, type Finished, outcomeOf } from './outcome';

/** What the agent must do in the world. */
export type Action =
  | { kind: 'start'; order: StartOrder }
  | { kind: 'signal'; key: string; signalled: Signalled }
  | { kind: 'record'; key: string; entry: JournalEntry }
  /** The scheduler has heard of its end, so its journal may go. */
  | { kind: 'forget'; key: string };

interface Job extends Demands {
  readonly key: string;
  readonly id: string;
  facts: JobFacts;
  /** How many signals its journal must show before it is sent another. */
  signalsSent: number;
  /** The `maxRuntime` that its monitor was last asked to record. */
  runtimeSent?: number;
  /** The scheduler counts its room as free. */
  stray?: boolean;
  finished?: Finished;
}

/** Keeps a report within its limit even if each of them has an error. */
const finishedPerReport = 200;

/** Names a container on disk. The id alone would not do: a cluster that begins afresh gives the same ids again. */
export function keyOf({ id, startedAt }: { id: string; startedAt: string }): string {
  return `${id}.${Date.parse(startedAt)}`;
}

/**
 * The agent's decisions, as a state machine with no clock and no I/O: news goes in, and `actions` says what to do.
 * It holds the jobs that run, and those whose end the scheduler has yet to hear of.
 */
export class JobTable {
  private readonly jobs = new Map<string, Job>();
  private readonly ids = new Map<string, Job>();
  private due: Action[] = [];
  private leavingByMs: number | undefined;

  /** `hearing.untilMs` holds only until the scheduler's first whole answer. */
  constructor(
    private readonly killGraceMs: number,
    private hearing: Hearing = { forMs: 0, untilMs: -Infinity },
  ) {}

  get anyLive(): boolean {
    return [...this.jobs.values()].some(({ finished }) => !finished);
  }

  get anyUnreported(): boolean {
    return [...this.jobs.values()].some(({ finished }) => finished);
  }

  /** While there is one, room that the scheduler gives out may still be taken. */
  get anyStray(): boolean {
    return [...this.jobs.values()].some(({ stray, finished }) => stray && !finished);
  }

  /** When `actions` may next give something with no news. */
  get nextAtMs(): number {
    let atMs = Infinity;
    for (const job of this.jobs.values())
      if (this.isReady(job)) atMs = Math.min(atMs, nextSignalAtMs(this.situationOf(job)));
    return atMs;
  }

  /** A job's whole journal so far. A job that is not known yet is adopted. */
  observe(key: string, entries: readonly JournalEntry[]): void {
    (this.jobs.get(key) ?? this.add(key)).facts = factsOf(entries);
  }

  /** The monitor was reached anew, so a request that it did not record is lost. */
  reconnected(key: string): void {
    const job = this.jobs.get(key);
    if (job) [job.signalsSent, job.runtimeSent] = [0, undefined];
  }

  overLimit(key: string, memory: number): void {
    const job = this.jobs.get(key);
    if (job) job.overLimit = memory;
  }

  /** The job has no process, and will have none. */
  finish(key: string, findings: Findings, nowMs: number): Finished {
    const job = this.jobs.get(key) ?? this.add(key);
    return (job.finished ??= { ...outcomeOf(job.id, job.facts, findings, nowMs), gpuTime: findings.gpuTime });
  }

  /** Ends every job as lost with its node. */
  leave(byMs: number): void {
    this.leavingByMs = byMs;
  }

  /** Names every container, since the scheduler would order one that is left out to be started. */
  report(): Report {
    const report: Report = { running: [], finished: [], confirmsStops: true };
    for (const { id, finished } of this.jobs.values()) {
      if (finished && report.finished.length < finishedPerReport) report.finished.push(finished);
      else report.running.push(id);
    }
    return report;
  }

  /**
   * Takes the scheduler's answer to a report. `starts` says what becomes of its orders to start: `ignore` leaves them
   * for a later answer, and a problem hands them back to be placed elsewhere.
   */
  takeAnswer(
    report: Report,
    answer: ReportAnswer,
    nowMs: number,
    starts: 'start' | 'ignore' | { problem: string },
  ): void {
    for (const { id } of report.finished) this.forget(this.ids.get(id));
    const offsetMs = nowMs - Date.parse(answer.now);
    const warnings = new Map(answer.warn.map(({ id, deadline }) => [id, deadline]));
    const [stops, strays] = [new Set(answer.stop), new Set(answer.stray)];
    for (const job of this.jobs.values()) {
      const deadline = warnings.get(job.id);
      if (deadline || !answer.more)
        job.warning = deadline ? { deadline, deadlineMs: Date.parse(deadline) + offsetMs } : undefined;
      job.stop ||= stops.has(job.id);
      job.stray ||= strays.has(job.id);
    }
    this.takeRuntimes(answer);
    for (const id of stops) {
      if (!this.ids.has(id)) this.add(`${id}.0`).finished = { id, reason: 'node-lost' };
    }
    if (starts === 'ignore' || this.leavingByMs !== undefined || (starts === 'start' && this.anyStray))
      return;
    for (const order of answer.start) {
      if (this.ids.has(order.id)) continue;
      const job = this.add(keyOf(order));
      const deadline = warnings.get(order.id);
      if (deadline) job.warning = { deadline, deadlineMs: Date.parse(deadline) + offsetMs };
      if (starts === 'start') this.due.push({ kind: 'start', order });
      else this.finish(job.key, { notStarted: { error: starts.problem, byNode: true } }, nowMs);
    }
  }

  /** With a key, only that job has news. */
  actions(nowMs: number, key?: string): Action[] {
    const actions = this.due.splice(0);
    for (const job of key === undefined ? this.jobs.values() : [this.jobs.get(key)]) {
      if (job && this.hasRuntimeToRecord(job)) {
        const maxRuntime = (job.runtimeSent = job.maxRuntime!);
        actions.push({ kind: 'record', key: job.key, entry: { retimed: { maxRuntime } } });
      }
      const signalled = job && this.isReady(job) && nextSignal(this.situationOf(job), nowMs);
      if (!signalled) continue;
      job.signalsSent = job.facts.signals.length + 1;
      actions.push({ kind: 'signal', key: job.key, signalled });
    }
    return actions;
  }

  private takeRuntimes({ timedOut = [], graces = [], runtimes = [], more }: ReportAnswer): void {
    for (const id of timedOut) if (this.ids.has(id)) this.ids.get(id)!.timedOut = true;
    for (const { id, grace } of graces) if (this.ids.has(id)) this.ids.get(id)!.grace = grace;
    for (const { id, maxRuntime } of runtimes)
      if (this.ids.has(id)) this.ids.get(id)!.maxRuntime = maxRuntime;
    if (!more) this.hearing = { ...this.hearing, untilMs: -Infinity };
  }

  private hasRuntimeToRecord({ maxRuntime, runtimeSent, facts, finished }: Job): boolean {
    if (maxRuntime === undefined || finished || !facts.process) return false;
    return maxRuntime !== runtimeSent && maxRuntime !== recordedRuntimeOf(facts);
  }

  private isReady({ finished, signalsSent, facts }: Job): boolean {
    return !finished && facts.signals.length >= signalsSent;
  }

  private situationOf(job: Job): Situation {
    return { ...job, killGraceMs: this.killGraceMs, leavingByMs: this.leavingByMs, hearing: this.hearing };
  }

  private add(key: string): Job {
    const job: Job = { key, id: key.slice(0, key.lastIndexOf('.')), facts: factsOf([]), signalsSent: 0 };
    this.jobs.set(key, job);
    this.ids.set(job.id, job);
    return job;
  }

  private forget(job: Job | undefined): void {
    if (!job?.finished) return;
    this.jobs.delete(job.key);
    this.ids.delete(job.id);
    this.due.push({ kind: 'forget', key: job.key });
  }
}
