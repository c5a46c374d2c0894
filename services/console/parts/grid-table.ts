import {
  type ColumnDef,
  type ReactTable,
  type Row as TableRow,
  createSortedRowModel,
  functionalUpdate,
  rowSelectionFeature,
  rowSortingFeature,
  tableFeatures,
  useTable,
} from '@tanstack/react-table';
import { type ReactNode, useMemo } from 'react';
import { adjust, useAddress } from '../data/address';
import type { Selection } from './selection';

export interface Column<Row> {
  title: string;
  /** The minimum width in pixels, and the column's share of what is left over. */
  width: [least: number, share?: number];
  /** Set to the right, and sorted largest first. */
  numeric?: boolean;
  /** Hidden while a row's panel is open beside the table. */
  minor?: boolean;
  cell: (row: Row) => ReactNode;
  /** Makes the column sortable. Rows without a value come last. */
  sortBy?: (row: Row) => string | number | undefined;
  /** Its name in the parameter `sort`, by default its title in lower case. With `sortedByServer`, it makes the column sortable. */
  sortKey?: string;
}

export interface TableProps<Row> {
  columns: Column<Row>[];
  /** Memoize a long list: each new array is sorted anew. */
  rows: Row[];
  /** Opening a row puts this into the address. */
  idOf: (row: Row) => string;
  /** The order while the address names none: `name`, or `-name` for descending. */
  defaultSort?: string;
  /** The rows come in order: the view passes `useSort` on to the server. */
  sortedByServer?: boolean;
  selection?: Selection<Row>;
}

export interface Sort {
  key: string;
  descending: boolean;
}

/** The order that the address asks for, as in `sort=-running`. */
export function useSort(defaultSort?: string): Sort | undefined {
  const { sort = defaultSort } = useAddress().params;
  return useMemo(
    () =>
      sort === undefined ? undefined : { key: sort.replace(/^-/, ''), descending: sort.startsWith('-') },
    [sort],
  );
}

const features = tableFeatures({
  rowSortingFeature,
  rowSelectionFeature,
  sortedRowModel: createSortedRowModel(),
});
export type Table<Row extends object> = ReactTable<typeof features, Row>;
export type GridRow<Row extends object> = TableRow<typeof features, Row>;

/** Puts `gpu-2` before `gpu-10`. */
const collator = new Intl.Collator('en', { numeric: true });
const noSelection = {};

function compare(a: string | number, b: string | number): number {
  return typeof a === 'number' && typeof b === 'number' ? a - b : collator.compare(String(a), String(b));
}

export const keyOfColumn = ({ title, sortKey }: Pick<Column<never>, 'title' | 'sortKey'>): string =>
  sortKey ?? title.toLowerCase().replaceAll(' ', '-');

/** The order and the selection of a `Grid`'s rows. The table knows only the columns that sort. */
export function useGridTable<Row extends object>(props: TableProps<Row>): Table<Row> {
  const { columns, rows, idOf, defaultSort, sortedByServer = false, selection } = props;
  const sort = useSort(defaultSort);
  const sorting = useMemo(() => (sort ? [{ id: sort.key, desc: sort.descending }] : []), [sort]);
  // The table caches each row's values, and a choice in the address, such as a resource, may change them.
  const choices = JSON.stringify({ ...useAddress().params, id: undefined, sort: undefined });
  const data = useMemo(() => [...rows], [rows, choices]);
  const sortable = columns.filter(({ sortBy, sortKey }) => (sortedByServer ? sortKey : sortBy));
  return useTable({
    features,
    data,
    columns: sortable.map((column): ColumnDef<typeof features, Row> => ({
      id: keyOfColumn(column),
      accessorFn: (row) => column.sortBy?.(row),
      sortFn: (a, b, id) => compare(a.getValue(id), b.getValue(id)),
      sortDescFirst: column.numeric ?? false,
      sortUndefined: 'last',
    })),
    getRowId: idOf,
    manualSorting: sortedByServer,
    enableSortingRemoval: defaultSort === undefined,
    state: { sorting, rowSelection: selection?.state ?? noSelection },
    onRowSelectionChange: (update) => selection?.change(update),
    onSortingChange: (update) => {
      const [next] = functionalUpdate(update, sorting);
      const text = next && `${next.desc ? '-' : ''}${next.id}`;
      adjust({ sort: text === defaultSort ? undefined : text });
    },
  });
}
