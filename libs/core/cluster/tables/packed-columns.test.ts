import { packColumns, readColumns } from './packed-columns';

test('a column is saved as runs only where that is shorter', () => {
  expect(packColumns({ steady: [1, 1, 1, null, null], varied: [1, 1, 2, 2], none: [] })).toEqual({
    steady: { values: [1, null], lengths: [3, 2] },
    varied: [1, 1, 2, 2],
    none: { values: [], lengths: [] },
  });
});

test('every short column comes back from JSON as it was', () => {
  const values = [0, '0', null];
  let columns: unknown[][] = [[]];
  for (let length = 0; length <= 7; length++) {
    const read = columns.map((column) => {
      const saved = JSON.stringify(packColumns({ column }));
      const readers = readColumns<{ column: unknown[] }>(JSON.parse(saved));
      return column.map(() => readers.column.next());
    });
    expect(read).toEqual(columns);
    columns = columns.flatMap((column) => values.map((value) => [...column, value]));
  }
});
