import { join } from 'node:path';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import type { EventQuestion } from '#audit/history/questions/events';
import type { AuditCall, Body, WrittenReport } from '#contracts';
import type { EventPage } from '#core/views/event-page';
import { ProcessSettings } from '#runtime/nest/connections';
import { type ThreadResult, fromThreadResult } from '#runtime/nest/thread-errors';
import { WarmUps } from '#runtime/nest/warm-ups';
import { workerFor } from '#runtime/nest/worker-pool';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { StorageError } from '#runtime/replica/errors';
import { Faults } from '#runtime/replica/faults';
import { LeaderElection } from '#runtime/replica/leader-election';
import { PeriodicTasks } from '#runtime/replica/periodic-tasks';
import { Clock } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import type { Question } from './history.worker';
import { IndexKeeper, type IndexThread, type Indexed, indexEveryMs } from './index-keeper';
import { LogPace } from './log-pace';
import { ReportJobs } from './report-jobs';
import { RestartingWorker } from './restarting-worker';

const followEveryMs = 250;
const eventsAtOnce = 100_000;
/** By the estimate that admits apps. It is some 800,000 containers, or 80,000 apps. */
const largeStateBytes = 320 * 2 ** 20;
/** Whoever has asked one question is likely to ask another. */
const keptAfterQuestionMs = 5 * 60_000;

/** Asks the history in a thread of its own, so that no question ever holds up a commit loop in this process. */
@Injectable()
export class AuditService implements OnModuleInit, OnApplicationShutdown {
  private readonly thread: RestartingWorker;
  /** For the questions that kept others waiting. It runs only while there are any. */
  private readonly slowThread: RestartingWorker;
  /** Likewise for reports, each of which replays the whole log. */
  private readonly reportThread: RestartingWorker;
  private readonly reports = new ReportJobs(async (body, user) =>
    fromThreadResult((await this.reportThread.run('write', body, user)) as ThreadResult<WrittenReport>),
  );
  private askedAtMs = -Infinity;

  constructor(
    private readonly election: LeaderElection,
    private readonly periodic: PeriodicTasks,
    private readonly warmUps: WarmUps,
    private readonly replica: Replica,
    private readonly pace: LogPace,
    private readonly clock: Clock,
    private readonly settings: ProcessSettings,
    faults: Faults,
  ) {
    const [script, options] = [join(__dirname, 'history.worker.js'), { workerData: settings.databaseUrl }];
    this.thread = new RestartingWorker(() => workerFor(script, 10 * indexEveryMs, options), faults);
    this.slowThread = new RestartingWorker(() => workerFor(script, indexEveryMs, options), faults);
    const reportScript = join(__dirname, 'report.worker.js');
    this.reportThread = new RestartingWorker(() => workerFor(reportScript, indexEveryMs, options), faults);
  }

  onModuleInit(): void {
    this.warmUps.add('audit', () => this.run('open'));
    this.periodic.start({
      failure: 'Could not follow the index',
      intervalMs: (): number => followEveryMs,
      run: () => this.follow(),
    });
    const thread: IndexThread = {
      index: () => this.run<Indexed>('index', eventsAtOnce),
      isBurden: () => this.isBurden(),
      end: () => this.thread.end(),
    };
    this.periodic.startAsLeader('audit', () => new IndexKeeper(thread, this.pace, this.clock));
  }

  async ask<Call extends AuditCall>(call: Call, body: Body<Call>, user: string): AsyncReply<Call> {
    type Reply = Awaited<AsyncReply<Call>>;
    const question: Question = { call, body, user };
    this.askedAtMs = this.clock.now();
    const quick = await this.thread.run(
      'ask',
      { ...question, othersWait: this.thread.turns.othersWait },
      user,
    );
    return (
      fromThreadResult(quick as ThreadResult<Reply | undefined>) ??
      fromThreadResult((await this.slowThread.run('askAtLength', question, user)) as ThreadResult<Reply>)
    );
  }

  async report(body: Body<'audit.report'>, user: string): AsyncReply<'audit.report'> {
    const seq = await this.run<number>('allowReport', user, user);
    return { ok: true, seq, report: await this.reports.ask(body, user) };
  }

  /** A page's work is bounded, so it needs no more than its turn. */
  readEvents(question: EventQuestion): Promise<EventPage> {
    return this.run<EventPage>('events', question, question.reader.user);
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([this.thread.stop(), this.slowThread.stop(), this.reportThread.stop()]);
  }

  /** A standby keeps its state level with the index, so that its first answer waits for no snapshot. */
  private async follow(): Promise<void> {
    if (this.election.leads('audit')) return;
    await this.run('follow').catch((error: unknown) => {
      // The election reports an outage once; here it would be logged four times a second.
      if (!(error instanceof StorageError)) throw error;
    });
  }

  /** At a million containers, the thread's copy of the state was 680 MB of the scheduler's process's 1,590. */
  private isBurden(): boolean {
    return (
      this.settings.services.includes('scheduler') &&
      this.replica.uncommittedState.footprint.liveBytes > largeStateBytes &&
      this.clock.now() - this.askedAtMs > keptAfterQuestionMs
    );
  }

  private async run<Value = void>(name: string, task?: unknown, user?: string): Promise<Value> {
    if (user !== undefined) this.askedAtMs = this.clock.now();
    return fromThreadResult((await this.thread.run(name, task, user)) as ThreadResult<Value>);
  }
}
