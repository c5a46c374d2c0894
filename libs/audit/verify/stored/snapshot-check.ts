import type { Cluster } from '#core/cluster/cluster';
import { snapshotFormat, snapshotOf } from '#core/cluster/snapshot';
import type { Session } from '#runtime/postgres/session';
import { checksumSql, withChecksums } from '#runtime/postgres/snapshot-checksums';
import type { Position, SnapshotHead } from '#runtime/replica/ports';
import { RowCursor } from './row-cursor';
import {
  BadRows,
  type Finding,
  type Repairer,
  type ReplayEnd,
  type StoredCheck,
  type StoredData,
} from './stored-check';

const restart =
  'A service that loaded a bad snapshot keeps its state: after the repair, restart node-registry, queue-config, ' +
  'scheduler, preemption and audit, standbys too, and verify again.';

const headsSql = `
  SELECT format, seq::float8, hash, parts FROM allot.snapshots s WHERE format = ${snapshotFormat} ORDER BY s.seq`;
const othersSql = `SELECT count(*)::int FROM allot.snapshots WHERE format <> ${snapshotFormat}`;
/** The server hashes each text, so that none has to be sent. */
const partsSql = `
  SELECT p.part, p.checksum, p.checksum = ${checksumSql} AS sound
  FROM allot.snapshots s JOIN allot.snapshot_parts p USING (format, seq)
  WHERE s.format = ${snapshotFormat} AND s.seq = $1 ORDER BY p.part`;

interface Part {
  part: number;
  checksum: string;
  sound: boolean;
}

/** Compares each stored snapshot with the replayed state when the replay reaches its position. */
class SnapshotCheck implements StoredCheck {
  private readonly matched: number[] = [];
  private readonly bad = new BadRows();

  constructor(
    private readonly view: Session,
    private readonly heads: RowCursor<SnapshotHead>,
    private readonly repairer?: Repairer,
  ) {}

  reach(position: Position, state: Cluster): Promise<void> | undefined {
    return this.heads.mayHave(position.seq) ? this.compareThrough(position, state) : undefined;
  }

  async finish({ position, whole }: ReplayEnd): Promise<Finding> {
    const problem = `is past the log's end at ${position.seq}: the log has been shortened, or restored from a backup`;
    if (whole)
      for await (const heads of this.heads.through(Infinity))
        for (const head of heads) await this.drop(head, problem);
    const [others] = await this.view.rows<{ count: number }>(othersSql);
    const note =
      others!.count > 0 ? `not ${others!.count} of other formats, which this version never loads` : undefined;
    const { matched: positions } = this;
    return (
      this.bad.finding(restart) ?? {
        table: 'snapshots',
        status: 'checked',
        rows: positions.length,
        note,
        positions,
      }
    );
  }

  /** A snapshot is made from the one before, so those written during the repair may have inherited a fault. */
  async conclude(): Promise<void> {
    if (this.bad.count === 0) return;
    const { store } = this.repairer!;
    const checked = new Set(this.matched);
    for (const head of await store.snapshots(snapshotFormat))
      if (!checked.has(head.seq)) await store.dropSnapshot(head);
  }

  private async compareThrough(position: Position, state: Cluster): Promise<void> {
    for await (const heads of this.heads.through(position.seq)) {
      for (const head of heads) {
        if (head.seq !== position.seq || head.hash !== position.hash) {
          await this.drop(head, "is not on the log's chain: it was taken of another log");
          continue;
        }
        if (!(await this.matches(head, state)))
          await this.repairer?.store.saveSnapshot(position, snapshotFormat, snapshotOf(state));
        this.matched.push(head.seq);
      }
    }
  }

  private async matches(head: SnapshotHead, state: Cluster): Promise<boolean> {
    // Asked first, so that the server and this process hash at the same time.
    const reading = this.view.rows<Part>({ text: partsSql, values: [head.seq] });
    const wanted = Array.from(withChecksums(head, snapshotOf(state)), ({ checksum }) => checksum);
    const parts = await reading;
    const problem = 'differs from the replay: it has been damaged or changed';
    const odd = parts.find(
      ({ part, checksum, sound }, place) => !sound || part !== place || checksum !== wanted[place],
    );
    if (head.parts !== wanted.length) this.fail(head, problem);
    else if (odd) this.fail(head, problem, odd.part);
    else if (parts.length < wanted.length) this.fail(head, 'is missing', parts.length);
    else return true;
    return false;
  }

  private async drop(head: SnapshotHead, problem: string): Promise<void> {
    this.fail(head, problem);
    await this.repairer?.store.dropSnapshot(head);
  }

  private fail({ seq }: SnapshotHead, problem: string, part?: number): void {
    if (this.bad.count === 0) this.repairer?.warn(restart);
    const row = `the snapshot at position ${seq}`;
    if (part === undefined) this.bad.add({ table: 'snapshots', row, problem, seq });
    else this.bad.add({ table: 'snapshot_parts', row: `part ${part} of ${row}`, problem, seq });
  }
}

export const snapshots: StoredData = {
  table: 'snapshots',
  reads: ['snapshots', 'snapshot_parts'],
  open: async (view, repairer) =>
    new SnapshotCheck(view, await RowCursor.open<SnapshotHead>(view, 'heads', headsSql, 100), repairer),
};
