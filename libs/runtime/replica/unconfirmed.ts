import { type Notice, publishNotices } from './notices';
import type { Bus, Commit, Log, Position } from './ports';

/** A transaction whose outcome was still unknown when the commit loop lost the database. */
export interface Unconfirmed {
  from: Position;
  commits: Commit[];
  notices: Notice[];
  atMs: number;
}

/** Another copy may have decided the same first commit in the same millisecond, so all must match. */
export function haveLanded(commits: Commit[], found: Commit[]): boolean {
  return commits.every(({ hash }, place) => found[place]?.hash === hash);
}

/** Only the lock shows that the transaction is over, and that what it wrote is durable. */
export async function publishIfLanded(log: Log, bus: Bus, unconfirmed: Unconfirmed): Promise<void> {
  const { from, commits, notices, atMs } = unconfirmed;
  const locked = await log.lock(from);
  if ((await log.unlock()) && haveLanded(commits, locked.commits)) publishNotices(bus, notices, atMs);
}
