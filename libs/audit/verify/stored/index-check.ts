import type { Event } from '#contracts';
import { quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Session } from '#runtime/postgres/session';
import { genesis } from '#runtime/replica/chain';
import type { Position } from '#runtime/replica/ports';
import { keyOf } from '../../history/indexer';
import { type Note, indexFormat, noteSubjects, subjectKinds } from '../../history/keys';
import type { IndexHead } from '../../history/ports';
import { packPositions } from '../../history/positions';
import { RowCursor } from './row-cursor';
import {
  BadRows,
  type Finding,
  type Repairer,
  type ReplayEnd,
  type StoredCheck,
  type StoredData,
  concluded,
} from './stored-check';

const table = 'event_index';
/** No row spans this many events, so a position that no row has claimed by then is missing. It bounds memory. */
const maxSpan = 500_000;
const sweepEvents = 100_000;
const fixesAtOnce = 1000;

const headSql = `
  SELECT format, seq::float8, hash,
    EXISTS (SELECT FROM allot.commits c WHERE c.last_seq = h.seq AND c.hash = h.hash) AS "onChain"
  FROM allot.event_index_head h`;
const rowsSql = 'SELECT key, last_seq::float8 AS seq, positions FROM allot.event_index ORDER BY last_seq';
const fixSql = `
  WITH fixes AS (SELECT * FROM unnest($1::text[], $2::bigint[], $3::bytea[]) AS f (key, last_seq, positions)),
  gone AS (
    DELETE FROM allot.event_index i USING fixes f
    WHERE f.positions IS NULL AND i.key = f.key AND i.last_seq = f.last_seq)
  INSERT INTO allot.event_index SELECT * FROM fixes WHERE positions IS NOT NULL
  ON CONFLICT (key, last_seq) DO UPDATE SET positions = excluded.positions`;
const clearSql = `
  WITH gone AS (DELETE FROM allot.event_index_head WHERE seq = $1 AND hash = $2 RETURNING 1)
  DELETE FROM allot.event_index WHERE EXISTS (SELECT FROM gone)`;

interface Row {
  key: string;
  seq: number;
  positions: Buffer;
}

/**
 * Where the indexer cut its runs is not in the log. So each row must hold exactly the positions of its key that no
 * earlier row held, up to its own last.
 */
class IndexCheck implements StoredCheck {
  /** By kind and name, the positions that no row has claimed yet. */
  private readonly unclaimed = new Map<string, Map<string, number[]>>(
    subjectKinds.map((kind) => [kind, new Map()]),
  );
  private readonly bad = new BadRows();
  /** Rows to store, or without positions to delete. The last word on a row counts. */
  private readonly fixes = new Map<string, { key: string; seq: number; positions: Buffer | null }>();
  private rows = 0;
  private seq = 0;
  private sweepAt = sweepEvents;

  constructor(
    private readonly cursor: RowCursor<Row>,
    private readonly headSeq: number,
    private readonly repairer?: Repairer,
  ) {}

  take(event: Event, state: Cluster): void {
    this.seq = state.seq + 1;
    if (this.seq <= this.headSeq) noteSubjects(state, event, this.note);
  }

  reach({ seq }: Position): Promise<void> | undefined {
    return seq >= this.sweepAt || this.cursor.mayHave(seq) ? this.advance(seq) : undefined;
  }

  async finish({ position, whole }: ReplayEnd): Promise<Finding> {
    if (whole) await this.compareThrough(Infinity);
    if (position.seq >= this.headSeq) await this.sweep(Infinity);
    await this.flush();
    return this.bad.finding() ?? { table, status: 'checked', rows: this.rows };
  }

  private readonly note: Note = (kind, name) => {
    const names = this.unclaimed.get(kind)!;
    const seqs = names.get(name);
    if (!seqs) names.set(name, [this.seq]);
    else if (seqs[seqs.length - 1] !== this.seq) seqs.push(this.seq);
  };

  private async advance(seq: number): Promise<void> {
    await this.compareThrough(seq);
    if (seq < this.sweepAt) return;
    this.sweepAt = seq + sweepEvents;
    await this.sweep(seq - maxSpan);
  }

  private claim(key: string, through: number): number[] {
    const cut = key.indexOf(' ');
    const [names, name] = [cut < 0 ? undefined : this.unclaimed.get(key.slice(0, cut)), key.slice(cut + 1)];
    const seqs = names?.get(name) ?? [];
    const later = seqs.findIndex((seq) => seq > through);
    if (later >= 0) return seqs.splice(0, later);
    names?.delete(name);
    return seqs;
  }

  private async compareThrough(through: number): Promise<void> {
    for await (const rows of this.cursor.through(through)) {
      for (const { key, seq, positions } of rows) {
        this.rows++;
        const seqs = this.claim(key, seq);
        const endsRight = seqs.at(-1) === seq;
        if (endsRight && positions.equals(packPositions(seqs))) continue;
        const problem = endsRight
          ? 'lists other positions than the log gives, or follows a row that is missing'
          : "does not follow from the log, up to the index's head";
        this.bad.add({ table, row: `the row of ${quote(key)} that ends at ${seq}`, problem, seq });
        if (!endsRight) this.fix(key, seq, []);
        if (seqs.length > 0) this.fix(key, seqs.at(-1)!, seqs);
      }
      if (this.fixes.size >= fixesAtOnce) await this.flush();
    }
  }

  private async sweep(through: number): Promise<void> {
    for (const kind of subjectKinds) {
      for (const [name, [first]] of this.unclaimed.get(kind)!) {
        if (first! > through) continue;
        const key = keyOf(kind, name);
        const seqs = this.claim(key, through);
        const row = `the row of ${quote(key)} that holds position ${first}`;
        this.bad.add({ table, row, problem: 'is missing', seq: first! });
        this.fix(key, seqs.at(-1)!, seqs);
        if (this.fixes.size >= fixesAtOnce) await this.flush();
      }
    }
  }

  private fix(key: string, seq: number, seqs: number[]): void {
    if (!this.repairer) return;
    const positions = seqs.length > 0 ? Buffer.from(packPositions(seqs)) : null;
    this.fixes.set(`${seq} ${key}`, { key, seq, positions });
  }

  private async flush(): Promise<void> {
    if (this.fixes.size === 0) return;
    const fixes = [...this.fixes.values()];
    this.fixes.clear();
    const values = (['key', 'seq', 'positions'] as const).map((column) => fixes.map((fix) => fix[column]));
    await this.repairer!.session.rows({ text: fixSql, values });
  }
}

async function open(view: Session, repairer?: Repairer): Promise<StoredCheck> {
  // The lock keeps a TRUNCATE, which no view is safe from, away until the end.
  await view.script('SAVEPOINT head; LOCK allot.event_index_head, allot.event_index IN ACCESS SHARE MODE');
  const [head = { ...genesis, format: indexFormat, onChain: true }] = await view.rows<
    IndexHead & { onChain: boolean }
  >(headSql);
  if (head.format === indexFormat && head.onChain)
    return new IndexCheck(await RowCursor.open<Row>(view, 'index_rows', rowsSql, 1000), head.seq, repairer);

  // The audit service answers nothing from such an index, and must be free to empty it.
  await view.rows('ROLLBACK TO head');
  if (head.format !== indexFormat) {
    const reason = `it has format ${head.format}, which this version builds again before it answers`;
    return concluded({ table, status: 'skipped', reason });
  }
  await repairer?.session.rows({ text: clearSql, values: [head.seq, head.hash] });
  const bad = {
    row: `the head at position ${head.seq}`,
    problem: "is not on the log's chain",
    seq: head.seq,
  };
  return concluded({ table: 'event_index_head', status: 'failed', ...bad, badRows: 1 });
}

export const eventIndex: StoredData = { table, reads: ['event_index', 'event_index_head'], open };
