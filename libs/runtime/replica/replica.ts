import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import type { CommitMessage } from '#contracts';
import { Refusal, type ServiceName, type Writer, limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { Appender } from './appender';
import type { BackgroundTaskFactory } from './background-task';
import { BackgroundTasks } from './background-tasks';
import { Committer } from './committer';
import { StorageError } from './errors';
import { Faults } from './faults';
import { type CommitObserver, Follower } from './follower';
import { LeaderElection } from './leader-election';
import { Bus, Clock, Log, Logger, Metrics, Store } from './ports';
import { type ReadOptions, Reads } from './reads';
import { Timekeeper } from './timekeeper';
import type { Archived } from './transaction';
import { type Decision, type WriteOptions, Writes } from './writes';

/** A message may be lost, so after this much quiet the log itself is asked. */
const quietMs = 250;
const retryMs = 200;
/** Longer, since each try loads the whole state and logs a stack. */
const retryAfterFaultMs = 1000;
/** A follower that is further behind reads the log instead. */
const maxHeard = 256;

const unavailable = (why: string): Refusal =>
  new Refusal('unavailable', `${why}; send the same request again.`);

/** One process's state and the loop that owns it. All reading and writing goes through here, one at a time. */
@Injectable()
export class Replica implements OnModuleInit, OnModuleDestroy {
  private readonly follower: Follower;
  private readonly reads: Reads;
  private readonly appender: Appender;
  private readonly writes: Writes;
  private readonly committer: Committer;
  private readonly tasks: BackgroundTasks;
  private readonly timekeeper: Timekeeper;
  private readonly observers: [ServiceName, CommitObserver][] = [];
  private heard: CommitMessage[] = [];
  private pollAtMs = 0;
  /** Why the last turn of the loop failed, if it did. */
  private failure: 'storage' | 'fault' | undefined;
  private stopped = false;
  private running: Promise<void> | undefined;
  private awoken = false;
  private endSleep: (() => void) | undefined;

  constructor(
    log: Log,
    store: Store,
    bus: Bus,
    metrics: Metrics,
    private readonly clock: Clock,
    private readonly logger: Logger,
    private readonly election: LeaderElection,
    private readonly faults: Faults,
  ) {
    const onCommit: CommitObserver = (...commit) => this.tellObservers(...commit);
    this.follower = new Follower(log, store, logger, onCommit);
    this.reads = new Reads(this.follower, log, clock, () => this.wake());
    this.tasks = new BackgroundTasks(this.follower, election, clock, faults);
    this.timekeeper = new Timekeeper({ log, clock, logger, metrics });
    this.appender = new Appender(election, { log, bus, logger });
    this.writes = new Writes(faults);
    this.committer = new Committer(this.follower, election, this.writes, this.tasks, this.appender, {
      log,
      bus,
      clock,
      metrics,
      timekeeper: this.timekeeper,
      onCommit,
      readsWait: (): boolean => this.reads.anyArrived,
    });
  }

  /** May hold commits that are under way. Good for a hint; anything that is shown must come from `read`. */
  get uncommittedState(): Cluster {
    return this.follower.state;
  }

  /** The last position seen of a stretch that the log has lost, until the epoch has been raised above that one's. */
  get lostThrough(): number | undefined {
    const { lost, state } = this.follower;
    return lost && state.epoch <= lost.epoch ? lost.seq : undefined;
  }

  /** The end of the last commit that it has made or folded. */
  get seq(): number {
    return this.follower.position.seq;
  }

  /** Why it cannot follow the log, if it cannot. */
  get problem(): string | undefined {
    if (this.failure === 'fault') return 'A fault in Allot keeps it from following the log.';
    return this.failure && 'The log in Postgres cannot be reached.';
  }

  /** Resolves once the state is loaded. */
  async onModuleInit(): Promise<void> {
    this.election.onChange(() => this.wake());
    await this.follower.load();
    this.running = this.run();
  }

  /** Finishes the commit under way, and refuses what still waits. */
  async onModuleDestroy(): Promise<void> {
    this.stopped = true;
    this.wake();
    await this.running;
    this.failAll(unavailable('The service is stopping'));
  }

  runAsLeader(writer: Writer, create: BackgroundTaskFactory): void {
    this.tasks.add(writer, create);
  }

  /** Whether a service's background task is paused after a fault. */
  isPaused(writer: Writer): boolean {
    return this.tasks.isPaused(writer);
  }

  /** Tells an observer of every service's commits while this process leads one service, and never of a replay. */
  observe(service: ServiceName, observer: CommitObserver): void {
    this.observers.push([service, observer]);
  }

  /** Settles only once the decision, or what it rests on, is committed. */
  write<Result>(
    writer: Writer,
    decide: Decision<Result>,
    { appId, dependencyIds, user }: WriteOptions = {},
  ): Promise<Result> {
    return new Promise((resolve, fail) => {
      this.admit();
      this.writes.add({ writer, appId, dependencyIds, user, decide, resolve, fail });
    });
  }

  read<Result>(
    view: (state: Cluster, archived: Archived) => Result,
    options: ReadOptions = {},
  ): Promise<Result> {
    return new Promise((resolve, fail) => {
      this.admit();
      this.reads.add({ ...options, answer: (state, archived) => resolve(view(state, archived)), fail });
    });
  }

  hear(message: CommitMessage): void {
    if (this.heard.length < maxHeard) this.heard.push(message);
    else this.pollAtMs = 0;
    this.wake();
  }

  private admit(): void {
    if (this.stopped) throw unavailable('The service is stopping');
    if (this.reads.size + this.writes.size >= limits.backlog) throw unavailable('The service is overloaded');
    this.wake();
  }

  private async run(): Promise<void> {
    while (!this.stopped) {
      try {
        await this.turn();
        if (this.failure) this.logger.info({ seq: this.follower.position.seq }, 'The log is back');
        this.failure = undefined;
      } catch (error) {
        this.pollAtMs = 0;
        this.failAll(error instanceof StorageError ? this.meetOutage(error) : this.meetFault(error));
        const pauseMs = this.failure === 'fault' ? retryAfterFaultMs : retryMs;
        await new Promise<void>((resolve) => this.clock.after(pauseMs, resolve));
      }
    }
  }

  private meetOutage(error: StorageError): Refusal {
    if (this.failure !== 'storage') this.logger.error({ err: error }, 'Cannot follow the log; trying again');
    this.failure = 'storage';
    return unavailable('The log cannot be reached, or takes no writes');
  }

  private meetFault(error: unknown): Refusal {
    this.failure = 'fault';
    this.follower.consistent = false;
    return this.faults.report(error, 'The commit loop failed; loading the state again');
  }

  private async turn(): Promise<void> {
    const { follower, reads, clock } = this;
    this.awoken = false;
    if (!follower.consistent) {
      await follower.load();
      await this.appender.confirmLast();
    }
    this.foldHeard();
    if (reads.anyArrived || clock.now() >= this.pollAtMs) {
      await reads.admit();
      await this.timekeeper.watch(follower.state);
      this.pollAtMs = clock.now() + quietMs;
    }
    const dueAtMs = this.tasks.review();
    if (!follower.consistent) return;
    await reads.answer();

    const clockDueAtMs = this.timekeeper.dueAtMs(follower.state, (service) => this.election.leads(service));
    const dueInMs = Math.min(dueAtMs, clockDueAtMs) - this.nowMs;
    if (this.writes.size > 0 || dueInMs <= 0) {
      await this.committer.commit();
      this.pollAtMs = clock.now() + quietMs;
    } else if (!this.awoken) {
      await this.sleep(Math.min(dueInMs, this.pollAtMs - clock.now()));
    }
    await clock.yieldToEventLoop();
  }

  private foldHeard(): void {
    if (this.heard.length === 0) return;
    const level = this.heard.splice(0).every((message) => this.follower.hear(message));
    if (!level) this.pollAtMs = 0;
  }

  private tellObservers(...commit: Parameters<CommitObserver>): void {
    for (const [service, observer] of this.observers) {
      try {
        if (this.election.leads(service)) observer(...commit);
      } catch (error) {
        this.faults.report(error, 'An observer of commits failed');
      }
    }
  }

  /** The log's time, as near as this process knows it. Until it has read the database's clock, that of the last commit. */
  get nowMs(): number {
    const { state } = this.follower;
    return this.timekeeper.nowMs(state) ?? state.atMs;
  }

  private async sleep(forMs: number): Promise<void> {
    let cancel = (): void => {};
    await new Promise<void>((resolve) => {
      this.endSleep = resolve;
      cancel = this.clock.after(Math.ceil(forMs), resolve);
    });
    cancel();
  }

  private wake(): void {
    this.awoken = true;
    this.endSleep?.();
    this.endSleep = undefined;
  }

  private failAll(refusal: Refusal): void {
    this.reads.failAll(refusal);
    this.writes.failAll(refusal);
  }
}
