import type { Cluster } from '#core/cluster/cluster';
import { SnapshotReader } from '#core/cluster/restore';
import { DamagedSnapshot, StorageError } from './errors';
import type { Logger, SnapshotHead, StateStore } from './ports';
import { readAhead } from './read-ahead';

/** The database fetches so many parts while one is restored. */
const partsAhead = 2;

/** Undefined if the snapshot has been dropped or replaced since it was listed. */
async function read(store: StateStore, head: SnapshotHead): Promise<Cluster | undefined> {
  const reader = new SnapshotReader();
  const readings: Promise<string | undefined>[] = [];
  for (let index = 0; index < head.parts; index++) {
    while (readings.length <= partsAhead && index + readings.length < head.parts) {
      const next = index + readings.length;
      readings.push(readAhead(() => store.snapshotPart(head, next)));
    }
    const part = await readings.shift();
    if (part === undefined) {
      const now = (await store.snapshots(head.format)).find(({ seq }) => seq === head.seq);
      if (now?.hash !== head.hash || now.parts !== head.parts) return undefined;
      throw new DamagedSnapshot(`part ${index} is missing`);
    }
    reader.add(part);
  }
  if (head.parts < 1) throw new DamagedSnapshot('it has no parts');
  const state = reader.finish();
  if (state.seq !== head.seq) throw new DamagedSnapshot(`it holds the state at position ${state.seq}`);
  return state;
}

/** Keeps others from reading the snapshot, and has the audit service write it again. */
export async function passOver(
  store: StateStore,
  logger: Logger,
  head: SnapshotHead,
  damage: Error,
): Promise<void> {
  // Parts that match their checksums and still cannot be loaded may be a fault in Allot, so that stack is kept.
  const err = damage instanceof DamagedSnapshot ? undefined : damage;
  logger.warn({ seq: head.seq, reason: damage.message, err }, 'Passed over a damaged snapshot');
  await store.markDamaged(head).catch((error: unknown) => {
    // A database that takes no writes can still be read, and the next reader finds the damage again.
    if (!(error instanceof StorageError)) throw error;
  });
}

/** Snapshots are disposable: this gives undefined for one that cannot be trusted or read. */
export async function loadSnapshot(
  store: StateStore,
  logger: Logger,
  head: SnapshotHead,
): Promise<Cluster | undefined> {
  try {
    return await read(store, head);
  } catch (error) {
    if (error instanceof StorageError)
      logger.warn({ err: error, seq: head.seq }, 'Passed over a snapshot that cannot be read');
    else await passOver(store, logger, head, error as Error);
    return undefined;
  }
}
