import type { CSSProperties, ReactNode } from 'react';
import { type Column, type Table, keyOfColumn } from './grid-table';

interface Props<Row extends object> {
  table: Table<Row>;
  columns: Column<Row>[];
  /** How many rows are ticked, if rows can be. */
  ticked: number | undefined;
  style: CSSProperties;
}

const directions = { asc: 'ascending', desc: 'descending' } as const;

export function GridHead<Row extends object>({ table, columns, ticked, style }: Props<Row>): ReactNode {
  const all = ticked === table.getRowModel().rows.length;
  return (
    <div role="row" aria-rowindex={1} className="head" style={style}>
      {ticked !== undefined && (
        <div role="columnheader" className="check">
          <label>
            <input
              type="checkbox"
              aria-label="Select all"
              checked={all}
              ref={(box) => void (box && (box.indeterminate = ticked > 0 && !all))}
              onChange={() => table.toggleAllRowsSelected(!all, { deselectAll: true })}
            />
          </label>
        </div>
      )}
      {columns.map((column, place) => {
        const sortable = table.getAllColumns().find(({ id }) => id === keyOfColumn(column));
        const direction = sortable?.getIsSorted();
        return (
          <div
            role="columnheader"
            key={place}
            className={column.numeric ? 'numeric' : undefined}
            aria-sort={direction ? directions[direction] : undefined}
            title={column.title}
          >
            {sortable ? (
              <button onClick={() => sortable.toggleSorting()}>{column.title}</button>
            ) : (
              column.title
            )}
          </div>
        );
      })}
    </div>
  );
}
