import type { OnChangeFn, RowSelectionState } from '@tanstack/react-table';
import { useMemo, useState } from 'react';

export interface Selection<Row> {
  /** The ticked rows that are in the list now: one that a filter hides is not acted on. */
  rows: Row[];
  clear: () => void;
  /** These two are for the `Grid`. */
  state: RowSelectionState;
  change: OnChangeFn<RowSelectionState>;
}

/** Give it to a `Grid` of the same rows, which then has a checkbox in each. */
export function useSelection<Row>(all: Row[] | undefined, idOf: (row: Row) => string): Selection<Row> {
  const [state, change] = useState<RowSelectionState>({});
  const rows = useMemo(() => all?.filter((row) => Object.hasOwn(state, idOf(row))) ?? [], [all, state]);
  return { rows, clear: () => change({}), state, change };
}
