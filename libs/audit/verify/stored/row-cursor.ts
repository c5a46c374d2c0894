import type { Session } from '#runtime/postgres/session';

/** A table's rows in order of the position that each belongs to, a few in memory at a time. */
export class RowCursor<Row extends { seq: number }> {
  private rows: Row[] = [];
  private place = 0;
  private more = true;

  private constructor(
    private readonly view: Session,
    private readonly fetch: string,
    private readonly size: number,
  ) {}

  /** `sql` must order by `seq`. */
  static async open<Row extends { seq: number }>(
    view: Session,
    name: string,
    sql: string,
    size: number,
  ): Promise<RowCursor<Row>> {
    await view.rows(`DECLARE ${name} NO SCROLL CURSOR FOR ${sql}`);
    return new RowCursor(view, `FETCH ${size} FROM ${name}`, size);
  }

  /** False if `through` would surely give nothing. Most commits have no row, and so cost no promise. */
  mayHave(seq: number): boolean {
    const next = this.rows[this.place];
    return next ? next.seq <= seq : this.more;
  }

  /** Gives up the rows that belong at or before a position, in batches. */
  async *through(seq: number): AsyncGenerator<Row[]> {
    while (this.mayHave(seq)) {
      if (this.place === this.rows.length) {
        [this.rows, this.place] = [await this.view.rows<Row>(this.fetch), 0];
        this.more = this.rows.length === this.size;
      }
      const from = this.place;
      while (this.place < this.rows.length && this.rows[this.place]!.seq <= seq) this.place++;
      if (this.place > from) yield this.rows.slice(from, this.place);
    }
  }
}
