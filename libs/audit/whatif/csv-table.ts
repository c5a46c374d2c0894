import { parse } from 'csv-parse/sync';
import { Refusal, limits, quote } from '#contracts/wire';
import { isRemark, readAt } from './trace-lines';

// Finds the table in a CSV file, as spreadsheets and people save it.

export interface Line {
  /** The file and the line. */
  place: string;
  /** By column, for the known columns that the file has. */
  cells: Record<string, string>;
}

export interface Layout {
  /** The columns that are read. Others are passed over. */
  columns: string[];
  /** The column by which the header is told from a title above it. */
  key: string;
  /** A column that a row may leave out, with its separator, if it is the last. */
  optional: string;
}

interface Row {
  line: number;
  cells: string[];
}

interface Header extends Row {
  offset: number;
  separator: string;
}

const separators = [',', ';', '\t'];
const refuse = (message: string): Refusal => new Refusal('invalid', message);

/** `CPU milli`, `cpuMilli` and `cpu_milli` are one name. */
const folded = (name: string): string => name.toLowerCase().replace(/[\s"#_.-]/g, '');

/** NFKC turns no-break spaces and full-width digits into the plain ones. */
const tidied = (cell: string): string => cell.normalize('NFKC').trim();

function findHeader(file: string, text: string, key: string): Header | undefined {
  const lines = text.split('\n', limits.traceTitleLines + 1);
  // Excel's way to state the separator.
  const stated = /^"?sep=(.)/i.exec(lines[0]!)?.[1];
  let offset = 0;
  for (const [before, line] of lines.entries()) {
    for (const separator of stated ? [stated, ...separators] : separators) {
      const cells = line.split(separator, limits.traceColumns).map(folded);
      if (!cells.includes(folded(key)) || cells.filter(Boolean).length < 3) continue;
      // Sorting a file moves its header among the rows, and those above must not pass for a title.
      const stray = lines.slice(0, before).findIndex((above) => {
        const others = above.split(separator, limits.traceColumns);
        return others.filter((cell) => /^[\s"]*\d[\d\s.,'"]*$/.test(cell)).length >= 3;
      });
      if (stray >= 0)
        throw refuse(
          `${file}:${stray + 1}: is a row above the header; remove it, or move line ${before + 1} up.`,
        );
      return { line: before + 1, cells, offset, separator };
    }
    offset += line.length + 1;
  }
  return undefined;
}

function rowsFrom(file: string, text: string, { line, offset, separator }: Header): Row[] {
  const rows: Row[] = [];
  // Empty lines stand in for the title, so that the library's messages have the file's line numbers.
  readAt(file, () =>
    parse('\n'.repeat(line - 1) + text.slice(offset), {
      delimiter: separator,
      record_delimiter: '\n',
      ignore_last_delimiters: limits.traceColumns + 1,
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
      trim: true,
      on_record(written, { lines }) {
        if (written.length > limits.traceColumns)
          throw refuse(`line ${lines} has over ${limits.traceColumns} cells; remove the unused columns.`);
        const cells = written.map(tidied);
        const filled = cells.filter(Boolean);
        if (filled.length > 1 || !isRemark(filled[0] ?? '')) rows.push({ line: lines, cells });
        return null;
      },
    }),
  );
  return rows;
}

/** A row of another length than the header's has its cells under the wrong names, unless all rows end alike. */
function checkLengths(file: string, names: string[], rows: Row[], optional: string): void {
  const least = names.findLastIndex(Boolean) + (names.findLast(Boolean) === folded(optional) ? 0 : 1);
  const endAlike = rows.every(({ cells }) => cells.length === rows[0]!.cells.length);
  for (const { line, cells } of rows) {
    const counts = `${file}:${line}: has ${cells.length} cell(s), and the header has ${names.length}`;
    if (cells.length < least) throw refuse(`${counts}; complete the row, or remove it if it is a note.`);
    if (cells.length > names.length && (!endAlike || cells.slice(names.length).some(Boolean)))
      throw refuse(`${counts}; put quotes around a cell that holds the separator.`);
  }
}

/** Undefined if the file has no header with the layout's key. */
export function readTable(
  file: string,
  written: string,
  { columns, key, optional }: Layout,
): { separator: string; lines: Line[] } | undefined {
  const text = written.replace(/\r\n?/g, '\n');
  const header = findHeader(file, text, key);
  if (!header) return undefined;
  const [first, ...below] = rowsFrom(file, text, header);
  const names = first!.cells.map(folded);
  const places = columns
    .map((column) => ({ column, index: names.indexOf(folded(column)) }))
    .filter(({ index }) => index >= 0);
  const twice = places.find(({ index }) => names.lastIndexOf(names[index]!) > index);
  if (twice) throw refuse(`${file}:${header.line}: has the column ${quote(twice.column)} twice; keep one.`);

  // Files that were joined repeat their header.
  const rows = below.filter(({ cells }) => !names.every((name, n) => name === folded(cells[n] ?? '')));
  checkLengths(file, names, rows, optional);
  const lines = rows.map(({ line, cells }) => ({
    place: `${file}:${line}`,
    cells: Object.fromEntries(places.map(({ column, index }) => [column, cells[index] ?? ''])),
  }));
  return { separator: header.separator, lines };
}
