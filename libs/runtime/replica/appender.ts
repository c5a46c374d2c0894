import { StorageError } from './errors';
import type { LeaderElection } from './leader-election';
import { type Notice, publishNotices } from './notices';
import type { Batch, Bus, Commit, Log, Logger, Position } from './ports';

/** A sealed transaction, with the position that it follows and what is published once it has landed. */
interface Append {
  from: Position;
  batch: Batch;
  notices: Notice[];
  atMs: number;
}

/** `wanted`: it is kept, and another writer waits for it. */
export type LockAfterCommit = 'freed' | 'kept' | 'wanted';

/** Another copy may have decided the same first commit in the same millisecond, so all must match. */
function haveLanded(commits: Commit[], found: Commit[]): boolean {
  return commits.every(({ hash }, place) => found[place]?.hash === hash);
}

/** Commits a batch, and finds out whether one that failed has landed all the same. */
export class Appender {
  /** Its outcome was still unknown when the commit loop lost the database. */
  private unconfirmed: Append | undefined;

  constructor(
    private readonly election: LeaderElection,
    private readonly ports: { log: Log; bus: Bus; logger: Logger },
  ) {}

  /** Resolves once the batch has landed. A failure on the way frees the lock, even if it was to be kept. */
  async append(append: Append, keepsLock: boolean): Promise<LockAfterCommit> {
    const { log, logger } = this.ports;
    if (append.notices.length > 0) this.unconfirmed = append;
    let lock: LockAfterCommit = 'freed';
    try {
      if (keepsLock) lock = (await log.commitKeepingLock(append.batch)).othersWait ? 'wanted' : 'kept';
      else await log.commit(append.batch);
    } catch (error) {
      logger.warn({ err: error }, 'A commit failed; looking whether it landed');
      await this.settle(append);
    }
    this.unconfirmed = undefined;
    return lock;
  }

  /** After an outage: publishes the events of the commit that it cut off, if that landed. */
  async confirmLast(): Promise<void> {
    if (!this.unconfirmed) return;
    const { log, bus } = this.ports;
    const { from, batch, notices, atMs } = this.unconfirmed;
    // One try: a database that takes no writes gives no lock, and reads must go on there.
    this.unconfirmed = undefined;
    // Only the lock shows that the transaction is over, and that what it wrote is durable.
    const locked = await log.lock(from);
    if ((await log.unlock()) && haveLanded(batch.commits, locked.commits)) publishNotices(bus, notices, atMs);
  }

  /** After a failure the outcome is unknown. The log, read under its lock, tells which it was. */
  private async settle({ from, batch }: Append): Promise<void> {
    const { log } = this.ports;
    const held = this.election.held();
    const locked = await log.lock(from);
    const leads = this.election.confirm(held, locked);
    const untouched = locked.onChain && locked.commits.length === 0;
    if (untouched && batch.commits.every(({ writer }) => leads.has(writer))) return log.commit(batch);
    if (!(await log.unlock())) throw new StorageError('The commit could not be confirmed');
    if (!haveLanded(batch.commits, locked.commits)) {
      throw new StorageError('The commit did not land, and the log has moved on');
    }
  }
}
