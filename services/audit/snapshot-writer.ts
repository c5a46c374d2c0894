import { snapshotFormat, snapshotOf } from '#core/cluster/snapshot';
import { Follower, isOnChain } from '#runtime/replica/follower';
import type { Commit, Log, Logger, SnapshotHead, Store } from '#runtime/replica/ports';

const snapshotsKept = 3;
/** Any past state is this many events from a kept snapshot at most, which is about a quarter of a second of folding. */
export const milestoneEvents = 62_500;

/** The newest few are kept, and so is the first one after each multiple of `milestoneEvents`. */
function isKept(head: SnapshotHead, place: number, newestFirst: SnapshotHead[]): boolean {
  const stretchOf = (other: SnapshotHead | undefined): number =>
    Math.floor((other?.seq ?? 0) / milestoneEvents);
  return place < snapshotsKept || stretchOf(newestFirst[place + 1]) < stretchOf(head);
}

/** Drops those that are left from before the log was restored, which would else pass for milestones. */
async function newestOnChain(store: Store): Promise<number> {
  for (const head of await store.snapshots(snapshotFormat)) {
    if (await isOnChain(store, head)) return head.seq;
    await store.dropSnapshot(head);
  }
  return 0;
}

interface Ports {
  log: Log;
  store: Store;
  logger: Logger;
}

/**
 * Writes each damaged snapshot again, from an older one or the log, and drops one at whose position no commit ends.
 * Gives how many there were.
 */
export async function replaceDamagedSnapshots({ log, store, logger }: Ports): Promise<number> {
  const damaged = await store.damagedSnapshots(snapshotFormat);
  for (const head of damaged) {
    if ((await store.commitAt(head.seq))?.lastSeq === head.seq) {
      const follower = new Follower(log, store, logger);
      await follower.load(head.seq);
      await store.saveSnapshot(follower.position, snapshotFormat, snapshotOf(follower.state));
    } else await store.dropSnapshot(head);
  }
  return damaged.length;
}

/** Loads a state of its own from the last snapshot, and stores it at the log's end and at each milestone on the way. */
export async function writeSnapshot({ log, store, logger }: Ports): Promise<number> {
  const follower = new Follower(log, store, logger);
  await follower.load(await newestOnChain(store));
  for (let milestone: Commit | undefined, first = true; first || milestone; first = false) {
    milestone = await store.commitAt(
      (Math.floor(follower.position.seq / milestoneEvents) + 1) * milestoneEvents,
    );
    await follower.catchUp(milestone?.lastSeq);
    await store.saveSnapshot(follower.position, snapshotFormat, snapshotOf(follower.state));
  }
  const heads = await store.snapshots(snapshotFormat);
  for (const [place, head] of heads.entries())
    if (!isKept(head, place, heads)) await store.dropSnapshot(head);
  // The milestones that an earlier version wrote have been written again above.
  await store.dropOlderSnapshots(snapshotFormat);
  return follower.position.seq;
}
