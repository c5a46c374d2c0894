/** The first so many rows of a list, and a count of all, so that a long log makes no long page. */
export class Listing<Row> {
  readonly rows: Row[] = [];
  count = 0;

  constructor(private readonly maxRows: number) {}

  /** Builds the row only if there is room for it, and then returns it. */
  add(build: () => Row): Row | undefined {
    if (++this.count > this.maxRows) return undefined;
    this.rows.push(build());
    return this.rows.at(-1);
  }
}
