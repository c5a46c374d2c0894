import Denque from 'denque';
import type { Refusal, ServiceName, Writer } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { announce } from './announce';
import type { Appender } from './appender';
import type { BackgroundTasks } from './background-tasks';
import { endOf } from './chain';
import { LeadershipLost, StorageError } from './errors';
import type { Faults } from './faults';
import type { CommitObserver, Follower } from './follower';
import type { LeaderElection } from './leader-election';
import type { ClockReading } from './log-time';
import { publishNotices } from './notices';
import type { Bus, Clock, Log, Metrics } from './ports';
import type { Timekeeper } from './timekeeper';
import { type Transaction, lookUpArchived } from './transaction';

/** Checks a command and emits its events. What it returns builds the reply, from the state at the commit's end. */
export type Decision<Result> = (transaction: Transaction) => (state: Cluster) => Result;

export interface WriteOptions {
  /** An id to look up in the archive if it is not in memory. */
  appId?: string;
  /** Likewise, the apps that it comes after. */
  dependencyIds?: string[];
  /** Users take turns. Commands without one, such as nodes' and admins', count as one user's. */
  user?: string;
}

export interface Write extends WriteOptions {
  writer: Writer;
  decide: Decision<unknown>;
  resolve(result: unknown): void;
  fail(error: unknown): void;
}

interface Decided {
  write: Write;
  reply: (state: Cluster) => unknown;
  /** Whether it emitted events. */
  changes: boolean;
}

export interface WritePorts {
  log: Log;
  bus: Bus;
  clock: Clock;
  metrics: Metrics;
  faults: Faults;
  timekeeper: Timekeeper;
  onCommit: CommitObserver;
}

const maxWritesAtOnce = 1000;
const commandsMs = 4;
/** Background work yields sooner while commands are arriving, since their replies wait for it. */
const busyBackgroundMs = 2;
const quietBackgroundMs = 10;

/** Takes the log's lock, decides the waiting commands and the background work on exactly the log before them, and commits. */
export class Writes {
  private waiting = new Denque<Write>();
  /** Taken from `waiting`, and not yet answered. */
  private decided: Decided[] = [];

  constructor(
    private readonly follower: Follower,
    private readonly election: LeaderElection,
    private readonly tasks: BackgroundTasks,
    private readonly appender: Appender,
    private readonly ports: WritePorts,
  ) {}

  get size(): number {
    return this.waiting.length;
  }

  add(write: Write): void {
    this.waiting.push(write);
  }

  /** A command that has been decided may have been committed too, whatever went wrong. */
  failAll(refusal: Refusal): void {
    for (const { write } of this.decided.splice(0)) write.fail(this.ports.faults.afterCommit(refusal));
    for (const write of this.waiting.toArray()) write.fail(refusal);
    this.waiting.clear();
  }

  async commit(): Promise<void> {
    const { follower, ports } = this;
    const held = this.election.held();
    const committed = ports.metrics.startCommit();
    const askedMs = ports.clock.now();
    const locked = await ports.log.lock(follower.position);
    const reading = { databaseMs: locked.nowMs, askedMs, answeredMs: ports.clock.now() };
    let transaction: Transaction | undefined;
    try {
      follower.fold(locked);
      // Others wait behind the lock, so a copy that is far behind catches up without it.
      if (!locked.more) transaction = await this.decide(reading, this.election.confirm(held, locked));
    } catch (error) {
      await ports.log.unlock();
      throw error;
    }
    if (transaction) return this.finish(transaction, committed);
    await ports.log.unlock();
    if (follower.consistent) await follower.catchUp();
  }

  /** Undefined if a fault spoilt the state, which must then be loaded again. */
  private async decide(reading: ClockReading, leads: Set<ServiceName>): Promise<Transaction | undefined> {
    const { state } = this.follower;
    const candidates = Array.from({ length: Math.min(this.size, maxWritesAtOnce) }, (_, place) =>
      this.waiting.peekAt(place)!,
    );
    const ids = candidates.flatMap(({ appId }) => appId ?? []);
    for (const { dependencyIds } of candidates) if (dependencyIds) ids.push(...dependencyIds);
    const archived = await lookUpArchived(state, ids, (absent) => this.ports.log.archivedApps(absent));

    this.follower.consistent = false;
    const transaction = this.ports.timekeeper.begin(state, reading, archived, leads);
    transaction.allow(commandsMs, 1 / 2);
    for (const write of candidates) {
      this.waiting.shift();
      if (!leads.has(write.writer)) write.fail(new LeadershipLost());
      else if (!this.decideOne(write, transaction)) return this.abandon();
      if (transaction.full) break;
    }
    if (this.size > 0) this.giveOthersTheirTurn();
    transaction.allow(candidates.length > 0 ? busyBackgroundMs : quietBackgroundMs, 1);
    return this.tasks.work(transaction, leads) ? transaction : this.abandon();
  }

  /** When a batch is full, its users go behind the rest, so that nobody waits for all of another's flood. */
  private giveOthersTheirTurn(): void {
    const served = new Set(this.decided.map(({ write }) => write.user));
    const [first, later]: [Write[], Write[]] = [[], []];
    for (const write of this.waiting.toArray()) (served.has(write.user) ? later : first).push(write);
    if (first.length > 0) this.waiting = new Denque(first.concat(later));
  }

  /** The commands that were decided before a fault are decided again, on the state as the log has it. */
  private abandon(): undefined {
    for (const { write } of this.decided.splice(0).reverse()) this.waiting.unshift(write);
  }

  /** False if the command threw after it had begun to change the state. It alone is refused. */
  private decideOne(write: Write, transaction: Transaction): boolean {
    const before = transaction.state.seq;
    transaction.writeAs(write.writer);
    try {
      const reply = write.decide(transaction);
      this.decided.push({ write, reply, changes: transaction.state.seq > before });
    } catch (error) {
      if (transaction.state.seq > before) {
        write.fail(
          this.ports.faults.report(error, 'A command failed halfway; its batch is decided again without it'),
        );
        return false;
      }
      // A refusal waits for the commit too: it may rest on what was decided just before it.
      const reply = (): never => {
        throw error;
      };
      this.decided.push({ write, reply, changes: false });
    }
    return true;
  }

  private async finish(transaction: Transaction, committed: (() => void) | undefined): Promise<void> {
    const { follower, ports } = this;
    const from = follower.position;
    const batch = transaction.seal(from);
    const last = batch.commits.at(-1);
    const { notices, nowMs } = transaction;
    if (last) {
      await this.appender.append({ from, batch, notices, atMs: nowMs });
      follower.position = endOf(last);
      committed?.();
    }
    follower.consistent = true;
    // A copy that froze with the lock has decided on an old state, and with nothing to commit only this shows it.
    if (!last && !(await ports.log.unlock()))
      throw new StorageError("The log's lock was lost before the replies");

    for (const { write, reply, changes } of this.decided.splice(0)) {
      try {
        write.resolve(reply(follower.state));
      } catch (error) {
        write.fail(changes ? ports.faults.afterCommit(error) : error);
      }
    }
    announce(ports.bus, from.hash, batch.commits);
    publishNotices(ports.bus, notices, nowMs);
    if (last) ports.onCommit(transaction.events, from.seq + 1, nowMs, batch.commits);
  }
}
