/** A column as it is, or as runs of equal values if that is shorter. */
type Packed<Value> = Value[] | { values: Value[]; lengths: number[] };

type Table<Columns> = Record<keyof Columns, unknown[]>;

/** Most columns hardly vary. Written out, they were two thirds of a snapshot's bytes and a tenth of its load. */
export type PackedColumns<Columns extends Table<Columns>> = {
  [Name in keyof Columns]: Packed<Columns[Name][number]>;
};

function packed<Value>(column: Value[]): Packed<Value> {
  const values: Value[] = [];
  const lengths: number[] = [];
  for (let start = 0, end = 1; start < column.length; start = end++) {
    const value = column[start]!;
    while (end < column.length && column[end] === value) end++;
    lengths.push(end - start);
    if (2 * values.push(value) >= column.length) return column;
  }
  return { values, lengths };
}

export function packColumns<Columns extends Table<Columns>>(columns: Columns): PackedColumns<Columns> {
  const entries = Object.entries<unknown[]>(columns).map(([name, column]) => [name, packed(column)]);
  return Object.fromEntries(entries) as PackedColumns<Columns>;
}

/** Gives a column's values in turn. */
class ColumnReader<Value> {
  private readonly values: Value[];
  private readonly lengths: number[] | undefined;
  private run = 0;
  private left = 0;
  private value: Value | undefined = undefined;

  constructor(column: Packed<Value>) {
    this.values = Array.isArray(column) ? column : column.values;
    this.lengths = Array.isArray(column) ? undefined : column.lengths;
  }

  next(): Value {
    if (this.left-- === 0) {
      this.left = this.lengths ? this.lengths[this.run]! - 1 : 0;
      // With an index, V8 would turn one column's integers into doubles to match another's, and box them in every container.
      this.value = this.values.at(this.run++);
    }
    return this.value as Value;
  }
}

type Readers<Columns extends Table<Columns>> = {
  [Name in keyof Columns]: ColumnReader<Columns[Name][number]>;
};

export function readColumns<Columns extends Table<Columns>>(
  columns: PackedColumns<Columns>,
): Readers<Columns> {
  const entries = Object.entries<Packed<unknown>>(columns).map(([name, column]) => [
    name,
    new ColumnReader(column),
  ]);
  return Object.fromEntries(entries) as Readers<Columns>;
}
