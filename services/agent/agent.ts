import { WakeSignal } from '#client/node/wake-signal';
import type { GpuReport, Heartbeat, ReportAnswer, Success } from '#contracts';
import { type Failure, Refusal } from '#contracts/wire';
import type { Clock } from '#runtime/replica/ports';
import { type Action, JobTable } from './decisions/job-table';

/** What the agent needs of the world. The simulator gives it these in virtual time. */
export interface AgentPorts {
  clock: Pick<Clock, 'now' | 'after'>;
  /** Silence comes back as `unavailable`. */
  send<Answer = object>(
    kind: 'heartbeat' | 'report',
    body: object,
    timeoutMs: number,
  ): Promise<Success<Answer> | Failure>;
  /** The node as it is now, with `accepting: false` while it cannot start jobs. */
  describe(): Heartbeat;
  perform(action: Action): void;
  /** What it has measured of the running jobs' GPUs. */
  gpuUse?(): GpuReport[] | undefined;
  watchGpus?(isOn: boolean): void;
}

const heartbeatMs = 1000;
/** A wake can be lost, so an idle agent asks anyway. */
const idleReportMs = 3000;
const retryMs = 200;
/**
 * The scheduler stops a job when its time is up. The agent does so by itself only once it would have heard of an
 * extension: through an idle report or, if it has just started, through its first.
 */
const hearingMs = { idle: idleReportMs + 1000, first: 30_000 };
const patienceMs = 5000;
/** After a silence this long the node may have been lost, and its jobs placed elsewhere. */
const suspectSilenceMs = 3 * heartbeatMs;
/** With the last messages, this stays under the 7 s that `allot up` gives a child. */
const leavingGraceMs = 4500;
const lastMessageMs = 500;
const longestTimerMs = 2 ** 31 - 1;

const strayProblem = 'It is ending jobs that were placed elsewhere while it was away.';

const outOf = ({ devicesOut = {} }: Heartbeat): string => JSON.stringify(devicesOut);

/** Keeps a `JobTable` and the cluster in step: it sends heartbeats and reports, and has the table's actions done. */
export class Agent {
  readonly jobs: JobTable;
  private readonly news: WakeSignal;
  private phase: 'joining' | 'serving' | 'leaving' | 'stopped' = 'joining';
  private leavingProblem: string | undefined;
  /** The last heartbeat that the cluster took. */
  private told: { accepting: boolean; out: string; atMs: number } | undefined;
  private reporting: Promise<boolean> | undefined;
  private timer: { atMs: number; cancel: () => void } | undefined;

  constructor(
    private readonly ports: AgentPorts,
    private readonly killGraceMs: number,
  ) {
    this.jobs = new JobTable(killGraceMs, {
      forMs: hearingMs.idle,
      untilMs: ports.clock.now() + hearingMs.first,
    });
    this.news = new WakeSignal(ports.clock);
  }

  /** Asks the scheduler for its orders soon. */
  wake(): void {
    this.news.wake();
  }

  /** Call after telling `jobs` something of one job. */
  act(key?: string): void {
    const { clock } = this.ports;
    if (this.phase === 'stopped') return;
    for (const action of this.jobs.actions(clock.now(), key)) this.ports.perform(action);
    const atMs = this.jobs.nextAtMs;
    if (atMs === (this.timer?.atMs ?? Infinity)) return;
    this.timer?.cancel();
    const onTime = (): void => {
      this.timer = undefined;
      this.act();
    };
    const delayMs = Math.min(Math.max(1, Math.ceil(atMs - clock.now())), longestTimerMs);
    this.timer = atMs === Infinity ? undefined : { atMs, cancel: clock.after(delayMs, onTime) };
  }

  /** Resolves once the node is registered, or the agent is stopped. A refusal is thrown. */
  async join(): Promise<void> {
    while (this.phase === 'joining') {
      // Ends that an earlier agent did not report go first: after a reboot, the heartbeat would have them run again.
      const isReported = !this.jobs.anyUnreported && !this.jobs.anyLive ? true : await this.report();
      if (isReported && this.jobs.anyUnreported) continue;
      const reply = isReported && (await this.beat(patienceMs));
      if (reply && reply.ok) break;
      if (reply && reply.error.code !== 'unavailable') throw Refusal.fromReply(reply);
      await this.sleep(retryMs);
    }
    if (this.phase === 'joining') this.phase = 'serving';
  }

  /** Resolves once the agent is stopped. */
  async serve(): Promise<void> {
    await Promise.all([this.keepReporting(), this.keepBeating()]);
  }

  /** Leaves the jobs running, for the next agent. */
  async detach(): Promise<void> {
    const hadJoined = this.beginLeaving('Its agent has been stopped. Its jobs run on.');
    if (hadJoined && this.jobs.anyUnreported) await this.within(lastMessageMs, this.report());
    // With nothing to keep, the node leaves at once, which also frees what it has just been granted.
    if (hadJoined) await this.beat(lastMessageMs, this.jobs.anyLive || this.jobs.anyUnreported);
    this.stop();
  }

  /** Ends the jobs, and tells the cluster, so that they are placed again now and not when the node expires. */
  async endJobs(): Promise<void> {
    const { clock } = this.ports;
    const hadJoined = this.beginLeaving('Its agent has been stopped.');
    const byMs = clock.now() + Math.min(this.killGraceMs, leavingGraceMs);
    this.jobs.leave(byMs);
    this.act();
    // First, or the scheduler would place the same work here again.
    if (hadJoined) await this.beat(lastMessageMs);
    while (this.jobs.anyLive && clock.now() < byMs + lastMessageMs) await this.sleep(20);
    if (hadJoined && this.jobs.anyUnreported) await this.within(lastMessageMs, this.report());
    // What is unreported or still there must keep its container, for the next agent to tell of.
    if (hadJoined && !this.jobs.anyUnreported && !this.jobs.anyLive) await this.beat(lastMessageMs, false);
    this.stop();
  }

  /** As a crash: nothing more is sent or done. */
  stop(): void {
    this.phase = 'stopped';
    this.timer?.cancel();
    this.news.wake();
  }

  private beginLeaving(problem: string): boolean {
    const hadJoined = this.phase === 'serving';
    [this.phase, this.leavingProblem] = ['leaving', problem];
    return hadJoined;
  }

  private heartbeat(): Heartbeat {
    const heartbeat = this.ports.describe();
    const problem = this.leavingProblem ?? (this.jobs.anyStray ? strayProblem : undefined);
    return problem ? { ...heartbeat, accepting: false, problem } : heartbeat;
  }

  private async beat(timeoutMs: number, healthy = true): Promise<Success | Failure> {
    const heartbeat = { ...this.heartbeat(), healthy };
    const reply = await this.ports.send('heartbeat', heartbeat, timeoutMs);
    if (reply.ok)
      this.told = {
        accepting: heartbeat.accepting !== false,
        out: outOf(heartbeat),
        atMs: this.ports.clock.now(),
      };
    return reply;
  }

  private async keepBeating(): Promise<void> {
    for (;;) {
      await this.sleep(heartbeatMs);
      // The answer to a report names the strays, so that the heartbeat does not offer their room.
      const isSuspect = this.ports.clock.now() - (this.told?.atMs ?? 0) > suspectSilenceMs;
      if (this.phase === 'serving' && isSuspect && this.jobs.anyLive)
        await this.within(heartbeatMs, this.report());
      if (this.phase !== 'serving') return;
      await this.beat(patienceMs);
    }
  }

  private async keepReporting(): Promise<void> {
    while (this.phase === 'serving') {
      if (!(await this.report())) await this.sleep(retryMs);
      else if (!this.jobs.anyUnreported) await this.news.pause(idleReportMs);
    }
  }

  /** One at a time: an answer to an older report could order a start that has since ended. */
  private async report(): Promise<boolean> {
    while (this.reporting) await this.reporting;
    return (this.reporting = this.exchange().finally(() => (this.reporting = undefined)));
  }

  /** What is handed back would be placed here again, unless the cluster knows first what the node does not take. */
  private takesLessThanTold(): boolean {
    if (!this.told?.accepting) return false;
    const heartbeat = this.heartbeat();
    const isSuspect = this.ports.clock.now() - this.told.atMs > suspectSilenceMs;
    return heartbeat.accepting === false || (!isSuspect && outOf(heartbeat) !== this.told.out);
  }

  private async exchange(): Promise<boolean> {
    if (this.phase === 'serving' && this.takesLessThanTold()) await this.beat(heartbeatMs);
    const [report, wasServing] = [this.jobs.report(), this.phase === 'serving'];
    const body = { ...report, skipsLeases: true, gpuUse: this.ports.gpuUse?.() };
    const reply = await this.ports.send<ReportAnswer>('report', body, patienceMs);
    if (!reply.ok || this.phase === 'stopped') return false;
    this.ports.watchGpus?.(reply.watchGpus === true);
    const { accepting, problem = '' } = this.heartbeat();
    // Before the heartbeat, an order may be for a container of the last boot.
    const starts =
      !wasServing || this.phase !== 'serving' ? 'ignore' : accepting === false ? { problem } : 'start';
    this.jobs.takeAnswer(report, reply, this.ports.clock.now(), starts);
    this.act();
    if (reply.more) this.wake();
    return true;
  }

  private sleep(forMs: number): Promise<void> {
    return new Promise((resume) => this.ports.clock.after(forMs, resume));
  }

  private async within(limitMs: number, work: Promise<unknown>): Promise<void> {
    let cancel = (): void => {};
    await Promise.race([
      work,
      new Promise<void>((resume) => (cancel = this.ports.clock.after(limitMs, resume))),
    ]);
    cancel();
  }
}
