import { useVirtualizer } from '@tanstack/react-virtual';
import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useEffect,
  useId,
  useMemo,
  useRef,
  useState,
} from 'react';
import { go, useAddress } from '../data/address';
import { GridHead } from './grid-head';
import { type GridRow, type TableProps, useGridTable } from './grid-table';
import { SkippedByTab } from './link';

export { type Column, useSort } from './grid-table';

interface Props<Row> extends TableProps<Row> {
  label: string;
  /** Shown in place of no rows. */
  empty: ReactNode;
  /** Called near the end of the rows. */
  more?: () => void;
  onKey?: (key: string, row: Row) => void;
}

const rowPx = 42;
const headPx = 36;
const pageRows = 10;
const steps = new Map([
  ['ArrowDown', 1],
  ['ArrowUp', -1],
  ['PageDown', pageRows],
  ['PageUp', -pageRows],
  ['End', Infinity],
  ['Home', -Infinity],
]);

/** The row that the keys act on. It stays with its row when new rows arrive above it. */
function useCursor(rows: { id: string }[], sort: string | undefined): [number, (index: number) => void] {
  const [wanted, setWanted] = useState<{ index: number; id?: string }>({ index: 0 });
  const cursor = useMemo(() => {
    const found = wanted.id === undefined ? -1 : rows.findIndex(({ id }) => id === wanted.id);
    return found >= 0 ? found : Math.min(wanted.index, rows.length - 1);
  }, [rows, wanted]);
  useEffect(() => setWanted({ index: 0 }), [sort]);
  return [cursor, (index): void => setWanted({ index, id: rows[index]?.id })];
}

function CheckCell<Row extends object>({ row }: { row: GridRow<Row> }): ReactNode {
  return (
    <div role="gridcell" className="check">
      <label>
        <input
          type="checkbox"
          tabIndex={-1}
          aria-label={`Select ${row.id}`}
          checked={row.getIsSelected()}
          onChange={row.getToggleSelectedHandler()}
        />
      </label>
    </div>
  );
}

/** A table that draws only the rows in sight. The arrow keys move within it, Enter opens a row and Space ticks it. */
export function Grid<Row extends object>(props: Props<Row>): ReactNode {
  const { label, empty, more, onKey, selection } = props;
  const [scroller, name] = [useRef<HTMLDivElement>(null), useId()];
  const { id: open, sort } = useAddress().params;
  const columns = props.columns.filter(({ minor }) => !minor || open === undefined);
  const table = useGridTable(props);
  const { rows } = table.getRowModel();
  const [cursor, setCursor] = useCursor(rows, sort);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowPx,
    overscan: 4,
    scrollMargin: headPx,
    scrollPaddingStart: headPx,
  });
  const shown = virtual.getVirtualItems();
  const nearEnd = (shown.at(-1)?.index ?? 0) >= rows.length - 2 * pageRows;
  useEffect(() => (nearEnd ? more?.() : undefined), [nearEnd, more]);
  useEffect(() => void scroller.current?.scrollTo({ top: 0 }), [sort]);
  if (rows.length === 0) return <div className="card">{empty}</div>;

  function press(event: KeyboardEvent): void {
    const { key, target, currentTarget, shiftKey, ctrlKey, metaKey } = event;
    const [row, step] = [rows[cursor]!, steps.get(key)];
    if (step !== undefined) {
      const next = Math.max(0, Math.min(rows.length - 1, cursor + step));
      const passed =
        selection && shiftKey ? rows.slice(Math.min(cursor, next), Math.max(cursor, next) + 1) : [];
      if (passed.length > 0)
        table.setRowSelection((old) => ({
          ...old,
          ...Object.fromEntries(passed.map(({ id }) => [id, true])),
        }));
      scroller.current!.focus();
      setCursor(next);
      virtual.scrollToIndex(next);
    } else if (target !== currentTarget) return;
    else if (key === 'Enter') go(undefined, { id: row.id });
    else if (selection && key === ' ') row.toggleSelected();
    else if (selection && key === 'a' && (ctrlKey || metaKey)) table.toggleAllRowsSelected(true);
    else return onKey?.(key, row.original);
    event.preventDefault();
  }

  function click({ target }: MouseEvent, index: number): void {
    setCursor(index);
    if (!(target as Element).closest('a, button, .check')) go(undefined, { id: rows[index]!.id });
  }

  /** React passes on the events of a dialog that a cell has opened, though it lies outside the table. */
  const isWithin = ({ target }: KeyboardEvent | MouseEvent): boolean =>
    scroller.current!.contains(target as Node);
  // The first column stays in sight while the others scroll, so it must leave them room on a phone.
  const tracks = columns.map(
    ({ width: [min, share = 0] }, place) =>
      `minmax(${place === 0 ? `min(${min}px, 38vw)` : `${min}px`}, ${share}fr)`,
  );
  const gridTemplateColumns = [...(selection ? ['var(--check)'] : []), ...tracks].join(' ');
  return (
    <div
      ref={scroller}
      className="card grid"
      role="grid"
      aria-label={label}
      aria-rowcount={more ? -1 : rows.length + 1}
      aria-multiselectable={selection && true}
      aria-activedescendant={shown.some(({ index }) => index === cursor) ? `${name}${cursor}` : undefined}
      tabIndex={0}
      onKeyDown={(event) => isWithin(event) && press(event)}
    >
      <GridHead
        table={table}
        columns={columns}
        ticked={selection?.rows.length}
        style={{ gridTemplateColumns, height: headPx }}
      />
      <div role="rowgroup" style={{ height: virtual.getTotalSize() }}>
        {shown.map(({ index, start }) => {
          const row = rows[index]!;
          return (
            <div
              role="row"
              key={row.id}
              id={`${name}${index}`}
              aria-rowindex={index + 2}
              aria-current={row.id === open || undefined}
              aria-selected={selection && row.getIsSelected()}
              className={index === cursor ? 'cursor' : undefined}
              style={{ gridTemplateColumns, height: rowPx, top: start - headPx }}
              onClick={(event) => isWithin(event) && click(event, index)}
            >
              {selection && <CheckCell row={row} />}
              <SkippedByTab value={index !== cursor}>
                {columns.map(({ numeric, cell }, place) => (
                  <div role="gridcell" key={place} className={numeric ? 'numeric' : undefined}>
                    {cell(row.original)}
                  </div>
                ))}
              </SkippedByTab>
            </div>
          );
        })}
      </div>
    </div>
  );
}
