import { isDeepStrictEqual } from 'node:util';
import type { Event } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { RowCursor } from './row-cursor';
import { BadRows, type Finding, type Repairer, type ReplayEnd, type StoredCheck } from './stored-check';

export interface ArchiveRow {
  seq: number;
  body: string;
}

/** The order of a body's keys depends on how its writer came by its state, and means nothing. */
function isSameJson(stored: string, wanted: string): boolean {
  try {
    return stored === wanted || isDeepStrictEqual(JSON.parse(stored), JSON.parse(wanted));
  } catch {
    return false;
  }
}

function differingColumn<Row extends ArchiveRow>(stored: Row, wanted: Row): string | undefined {
  return (Object.keys(wanted) as (keyof Row & string)[]).find((column) =>
    column === 'body'
      ? !isSameJson(stored.body, wanted.body)
      : !isDeepStrictEqual(stored[column], wanted[column]),
  );
}

/** Things retire in order of their last change, so each `history.retired` accounts for the table's next rows. */
export abstract class ArchiveCheck<Row extends ArchiveRow> implements StoredCheck {
  private readonly wanted = new Map<string, Row>();
  private readonly bad = new BadRows();
  private rows = 0;

  constructor(
    private readonly table: string,
    private readonly cursor: RowCursor<Row>,
    protected readonly repairer?: Repairer,
  ) {}

  /** The rows that a retirement through a position writes. */
  protected abstract rowsOf(state: Cluster, through: number): Row[];
  /** Names a row by its primary key. */
  protected abstract nameOf(row: Row): string;
  /** The rest are only for a repair. */
  protected abstract store(rows: Row[], repairer: Repairer): Promise<void>;
  protected abstract remove(rows: Row[], repairer: Repairer): Promise<void>;

  take(event: Event, state: Cluster): void {
    if (event.type !== 'history.retired') return;
    for (const row of this.rowsOf(state, event.cause)) this.wanted.set(this.nameOf(row), row);
  }

  reach(_: unknown, state: Cluster): Promise<void> | undefined {
    return this.wanted.size > 0 ? this.compareThrough(state.retiredThrough) : undefined;
  }

  async finish({ whole }: ReplayEnd): Promise<Finding> {
    if (whole) await this.compareThrough(Infinity);
    return this.bad.finding() ?? { table: this.table, status: 'checked', rows: this.rows };
  }

  protected async miss(rows: Row[]): Promise<void> {
    await this.replace(rows, 'is missing');
  }

  protected async replace(rows: Row[], problem: string): Promise<void> {
    for (const row of rows) this.fail(row, problem);
    if (this.repairer && rows.length > 0) await this.store(rows, this.repairer);
  }

  /** Told of each row that the log accounts for. */
  protected found?(row: Row): void;

  private async compareThrough(through: number): Promise<void> {
    const { wanted, repairer } = this;
    for await (const rows of this.cursor.through(through)) {
      const [changed, extra]: [Row[], Row[]] = [[], []];
      for (const stored of rows) {
        this.rows++;
        const name = this.nameOf(stored);
        const row = wanted.get(name);
        if (!row) {
          this.fail(stored, 'is not one that the log archived at that position');
          extra.push(stored);
          continue;
        }
        wanted.delete(name);
        this.found?.(row);
        const column = differingColumn(stored, row);
        if (column === undefined) continue;
        this.fail(row, `differs from the log in ${column}`);
        changed.push(row);
      }
      if (repairer && changed.length > 0) await this.store(changed, repairer);
      if (repairer && extra.length > 0) await this.remove(extra, repairer);
    }
    if (wanted.size > 0) await this.miss([...wanted.values()]);
    wanted.clear();
  }

  private fail(row: Row, problem: string): void {
    this.bad.add({ table: this.table, row: this.nameOf(row), problem, seq: row.seq });
  }
}
