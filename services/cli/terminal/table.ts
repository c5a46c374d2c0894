import Table from 'cli-table3';
import { printable } from '#contracts/wire';

const borders =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid';
const chars = { ...Object.fromEntries(borders.split(' ').map((name) => [name, ''])), middle: '  ' };
const style = { head: [], border: [], 'padding-left': 0, 'padding-right': 0 };
const longestCell = 100;
/** The library's layout takes quadratic time in the rows, so a long list is a series of tables. */
const rowsPerTable = 200;

function cell(value: string | number): string {
  const text = String(value);
  return printable(text.length > longestCell ? `${text.slice(0, longestCell).toWellFormed()}…` : text);
}

/** The lines of aligned columns. */
export function table(head: string[], rows: (string | number)[][]): string[] {
  const lines: string[] = [];
  for (let start = 0; start < rows.length; start += rowsPerTable) {
    const drawn = new Table({ head, chars, style });
    drawn.push(...rows.slice(start, start + rowsPerTable).map((row) => row.map(cell)));
    if (start > 0) lines.push('');
    lines.push(...drawn.toString().split('\n'));
  }
  return lines.map((line) => line.trimEnd());
}

/** A fraction of 1 as ten cells and a percentage. Any use at all fills a cell. */
export function bar(fraction: number): string {
  const filled = Math.min(10, Math.ceil(fraction * 10 - 1e-9));
  return `${'█'.repeat(Math.max(0, filled)).padEnd(10, '░')} ${`${Math.round(fraction * 100)}%`.padStart(4)}`;
}
