import type { Event } from '#contracts';
import type { ServiceName } from '#contracts/wire';
import { announce } from './announce';
import type { Appender, LockAfterCommit } from './appender';
import type { BackgroundTasks } from './background-tasks';
import { endOf } from './chain';
import { StorageError } from './errors';
import type { CommitObserver, Follower } from './follower';
import type { LeaderElection } from './leader-election';
import { publishNotices } from './notices';
import type { ArchivedApp, Bus, Clock, Commit, Log, Metrics, Position } from './ports';
import type { Timekeeper } from './timekeeper';
import { type Archived, type Transaction, lookUpArchived } from './transaction';
import { type Write, type Writes, appIdsOf } from './writes';

export interface CommitterPorts {
  log: Log;
  bus: Bus;
  clock: Clock;
  metrics: Metrics;
  timekeeper: Timekeeper;
  onCommit: CommitObserver;
  readsWait(): boolean;
}

/** One hold of the log's lock. Its batches share one time, and observers are told of them as of one. */
interface Hold {
  readonly leads: ReadonlySet<ServiceName>;
  readonly sinceMs: number;
  batches: number;
  lock: LockAfterCommit;
  /** The end of what has landed, and that in order. */
  end: Position;
  readonly events: Event[][];
  readonly commits: Commit[];
}

/** A batch that has been decided, and not yet sent to the log. */
interface Unsent {
  transaction: Transaction;
  /** Whether it filled up before the work ran out. */
  leftWork: boolean;
  committed: () => void;
}

const commandsMs = 4;
/** Background work yields sooner while commands are arriving, since their replies wait for it. */
const busyBackgroundMs = 2;
const quietBackgroundMs = 10;

/** Reads, long polls, observers and the calls that wake nodes all wait for a hold's end. */
const maxBatches = 8;
const longestHoldMs = 50;
const longestHoldBeforeReadsMs = 15;

/**
 * Takes the log's lock, decides the waiting commands and the background work on exactly the log before them, and commits.
 * If a batch leaves work, the lock is kept and the next is decided while Postgres writes it. That one is sent only once
 * the one before has landed, so at most one commit's outcome is ever unknown.
 */
export class Committer {
  constructor(
    private readonly follower: Follower,
    private readonly election: LeaderElection,
    private readonly writes: Writes,
    private readonly tasks: BackgroundTasks,
    private readonly appender: Appender,
    private readonly ports: CommitterPorts,
  ) {}

  async commit(): Promise<void> {
    const { follower } = this;
    const { log, clock, metrics, timekeeper } = this.ports;
    const held = this.election.held();
    const committed = metrics.startCommit();
    const askedMs = clock.now();
    const locked = await log.lock(follower.position);
    const reading = { databaseMs: locked.nowMs, askedMs, answeredMs: clock.now() };
    try {
      follower.fold(locked);
      // Others wait behind the lock, so a copy that is far behind catches up without it.
      if (!locked.more) {
        const leads = this.election.confirm(held, locked);
        const [sinceMs, end] = [reading.answeredMs, follower.position];
        const hold: Hold = { leads, sinceMs, batches: 0, lock: 'kept', end, events: [], commits: [] };
        const { candidates, archived } = await this.gather([]);
        follower.consistent = false;
        const transaction = timekeeper.begin(follower.state, reading, archived, leads);
        let unsent = this.decide(hold, candidates, { transaction, committed }, false);
        while (unsent) unsent = await this.send(hold, unsent);
        if (hold.lock === 'freed') return;
      }
    } catch (error) {
      await log.unlock();
      throw error;
    }
    await log.unlock();
    if (follower.consistent) await follower.catchUp();
  }

  /** `retiring` have left memory, and reach the archive only with the batch that is about to be sent. */
  private async gather(retiring: ArchivedApp[]): Promise<{ candidates: Write[]; archived: Archived }> {
    const candidates = this.writes.candidates();
    const archived = await lookUpArchived(this.follower.state, appIdsOf(candidates), async (absent) =>
      retiring.concat(await this.ports.log.archivedApps(absent)),
    );
    return { candidates, archived };
  }

  /** Undefined if a fault spoilt the state, which must then be loaded again. */
  private decide(
    hold: Hold,
    candidates: Write[],
    { transaction, committed }: Omit<Unsent, 'leftWork'>,
    delaysReplies: boolean,
  ): Unsent | undefined {
    const { writes, tasks } = this;
    hold.batches++;
    transaction.allow(commandsMs, 1 / 2);
    if (writes.decide(candidates, transaction, hold.leads)) {
      transaction.allow(delaysReplies || candidates.length > 0 ? busyBackgroundMs : quietBackgroundMs, 1);
      if (tasks.work(transaction, hold.leads))
        return { transaction, committed, leftWork: writes.size > 0 || transaction.full };
    }
    writes.abandon();
    return undefined;
  }

  /** Commits a batch and answers it. Gives the one that was decided meanwhile, if that may be sent. */
  private async send(hold: Hold, { transaction, leftWork, committed }: Unsent): Promise<Unsent | undefined> {
    const { writes, follower } = this;
    const { bus, clock, metrics } = this.ports;
    const { notices, nowMs } = transaction;
    const from = hold.end;
    const batch = transaction.seal(from);
    const last = batch.commits.at(-1);
    if (!last) return this.answerWithoutCommit(hold, nowMs);

    const following = leftWork && this.mayGoOn(hold) ? await this.gather(batch.apps) : undefined;
    const landing = this.appender.append({ from, batch, notices, atMs: nowMs }, following !== undefined);
    let next: Unsent | undefined;
    try {
      const replies = writes.holdReplies(follower.state);
      if (following) {
        const begun = { transaction: transaction.next(following.archived), committed: metrics.startCommit() };
        next = this.decide(hold, following.candidates, begun, replies > 0);
      }
    } finally {
      hold.lock = await landing;
    }
    committed();
    hold.end = endOf(last);
    hold.events.push(transaction.events);
    hold.commits.push(...batch.commits);
    writes.sendReplies();
    announce(bus, from.hash, batch.commits);
    publishNotices(bus, notices, nowMs);

    if (!following) return this.finish(hold, nowMs);
    // The lock went with a failure, and others may have written since: what was decided on top is void.
    if (hold.lock === 'freed') return void writes.abandon();
    await clock.yieldToEventLoop();
    return next;
  }

  private mayGoOn({ lock, batches, sinceMs }: Hold): boolean {
    const longestMs = this.ports.readsWait() ? longestHoldBeforeReadsMs : longestHoldMs;
    return lock === 'kept' && batches < maxBatches && this.ports.clock.now() - sinceMs < longestMs;
  }

  private async answerWithoutCommit(hold: Hold, atMs: number): Promise<undefined> {
    this.writes.holdReplies(this.follower.state);
    this.finish(hold, atMs);
    hold.lock = 'freed';
    // A copy that froze with the lock has decided on an old state, and with nothing to commit only this shows it.
    if (!(await this.ports.log.unlock()))
      throw new StorageError("The log's lock was lost before the replies");
    this.writes.sendReplies();
  }

  /** The state again holds nothing that the log lacks. */
  private finish({ end, events, commits }: Hold, atMs: number): undefined {
    this.follower.position = end;
    this.follower.consistent = true;
    if (commits[0])
      this.ports.onCommit(([] as Event[]).concat(...events), commits[0].firstSeq, atMs, commits);
  }
}
