import { Refusal, limits, quote } from '#contracts/wire';
import type { Line } from './csv-table';

// `1.024` is about one in London and over a thousand in Berlin. A file's other numbers mostly show which it is.

type Mark = '.' | ',';

export interface NumberColumn {
  name: string;
  /** Matches the units, the empty one too, in which the column's values are whole. */
  wholeIn?: RegExp;
}

/** A cell's number in plain spelling, under each decimal mark that makes sense of it. */
type Readings = Partial<Record<Mark, string>> & { unit: string };

/** Windows-1252's no-break space and apostrophe are no UTF-8, and arrive as U+FFFD. */
const groupMarks = " '’\uFFFD";
const numberAndUnit = new RegExp(`^\\+?([\\d.,][\\d.,${groupMarks}]*?(?:e[+-]?\\d+)?)( ?[a-z]*)$`, 'i');

function patternOf(decimal: Mark, group: Mark): RegExp {
  const inThrees = `[1-9]\\d{0,2}([${group}${groupMarks}])\\d{3}(?:\\1\\d{3})*`;
  const indian = `[1-9]\\d?(?:[${group}]\\d\\d)+[${group}]\\d{3}`;
  const fraction = `[${decimal}]\\d+`;
  const ungrouped = `(?:\\d+(?:${fraction})?|${fraction})(?:e[+-]?\\d+)?`;
  return new RegExp(`^(?:(?:${inThrees}|${indian})(?:${fraction})?|${ungrouped})$`, 'i');
}

const patterns = { '.': patternOf('.', ','), ',': patternOf(',', '.') };

function plainly(number: string, decimal: Mark): string | undefined {
  if (!patterns[decimal].test(number)) return undefined;
  const parts = number.split(decimal).map((part) => part.replace(/[^\de+-]/gi, ''));
  return parts.join('.').replace(/^\./, '0.');
}

/** Undefined if there is nothing to respell: plain digits, or no number at all. */
function readingsOf(cell = ''): Readings | undefined {
  if (/^\d*$/.test(cell) || cell.length > limits.nameLength) return undefined;
  const [, number, unit = ''] = numberAndUnit.exec(cell) ?? [];
  if (number === undefined) return undefined;
  const readings = { '.': plainly(number, '.'), ',': plainly(number, ','), unit };
  return (readings['.'] ?? readings[',']) === undefined ? undefined : readings;
}

/** The decimal mark that a cell shows its file to have. */
function markShown(readings: Readings, { wholeIn }: NumberColumn, separator: string): Mark | undefined {
  const { '.': withPoint, ',': withComma, unit } = readings;
  if (withPoint === withComma) return undefined;
  if (withPoint === undefined) return ',';
  if (withComma === undefined) return '.';
  if (!wholeIn?.test(unit.trim())) return undefined;
  if (!Number.isInteger(Number(withComma))) return '.';
  // Where commas part the cells, a lone point is a decimal point in any column.
  return separator === ',' || Number.isInteger(Number(withPoint)) ? undefined : ',';
}

function ambiguous(place: string, column: string, cell: string, readings: Readings, why: string): Refusal {
  const [less, more] = [Number(readings['.']), Number(readings[','])].sort((a, b) => a - b) as [
    number,
    number,
  ];
  // A fourth decimal cannot be taken for a group of thousands.
  const small = Number.isInteger(less) ? less : less.toFixed(4);
  return new Refusal(
    'invalid',
    `${place}: column ${column} is ${quote(cell)}, which may mean ${more} or ${less}, and ${why}. ` +
      `Write ${more} or ${small}, or save the numbers without thousands separators.`,
  );
}

/** Rewrites the cells of these columns with a decimal point and no grouping. Their units stay. */
export function respellNumbers(lines: Line[], columns: NumberColumn[], separator: string): void {
  const shown = new Map<Mark, string>();
  for (const { place, cells } of lines) {
    for (const column of columns) {
      const readings = readingsOf(cells[column.name]);
      const mark = readings && markShown(readings, column, separator);
      if (mark && !shown.has(mark)) shown.set(mark, `${quote(cells[column.name]!)} at ${place}`);
    }
  }
  if (shown.size === 0 && separator === ',') shown.set('.', 'its commas');
  const mark = shown.size === 1 ? [...shown.keys()][0] : undefined;
  const why =
    shown.size === 0
      ? 'no other number in the file shows which'
      : `the file's numbers disagree: ${[...shown.values()].join(' and ')}`;

  for (const { place, cells } of lines) {
    for (const { name } of columns) {
      const readings = readingsOf(cells[name]);
      if (!readings) continue;
      const { '.': withPoint, ',': withComma, unit } = readings;
      if (!mark && withPoint && withComma && withPoint !== withComma)
        throw ambiguous(place, name, cells[name]!, readings, why);
      cells[name] = `${readings[mark ?? '.'] ?? withComma}${unit}`;
    }
  }
}
