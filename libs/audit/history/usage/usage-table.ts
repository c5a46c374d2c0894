import { stringify } from 'csv-stringify/sync';
import type { Amounts, UsageRow } from '#contracts';
import { printable } from '#contracts/wire';

// The command line and the console both load this file, so it needs nothing of Node.

const isMemory = (kind: string): boolean => kind === 'memory' || kind.endsWith('.memory');

type Column = [head: string, cell: (row: UsageRow) => number | ''];

/** What nodes measured. These columns come only if the period has any of it. */
function measuredColumns(rows: UsageRow[], round: (value: number) => number): Column[] {
  if (!rows.some(({ measured, outOfMemory }) => measured ?? outOfMemory)) return [];
  const percentOf = (kind: string): Column => [
    `${kind}_used_percent`,
    ({ measured }): number | '' =>
      measured?.hours[kind] ? round((100 * measured.used[kind]!) / measured.hours[kind]) : '',
  ];
  return [
    ['measured', ({ measured }): number => measured?.containers ?? 0],
    ...['memory', 'vcores', 'gpu'].map(percentOf),
    ['out_of_memory', ({ outOfMemory }): number => outOfMemory ?? 0],
  ];
}

/** What became of the GPU-hours. A row of which nothing was measured has no figure for its use, which is not a zero. */
function gpuColumns(rows: UsageRow[], round: (value: number) => number): Column[] {
  if (!rows.some(({ gpuHours }) => gpuHours)) return [];
  return (['used', 'unused', 'unmeasured'] as const).map((part) => [
    `gpu_${part}_hours`,
    ({ gpuHours }): number | '' =>
      gpuHours && part !== 'unmeasured' && gpuHours.used + gpuHours.unused === 0
        ? ''
        : round(gpuHours?.[part] ?? 0),
  ]);
}

/** The heads, and a line of cells for each row. */
export function cellsOf(by: string, rows: UsageRow[], decimals: number): [string[], (string | number)[][]] {
  const round = (value: number): number => Number(value.toFixed(decimals));
  const named = rows.flatMap(({ hours, preempted }) => Object.keys({ ...hours, ...preempted.hours }));
  const kinds = [...new Set(['memory', 'vcores', ...named.sort()])];
  const heads = kinds.map((kind) => `${kind}${isMemory(kind) ? '_gib' : ''}_hours`);
  const hourCells = (hours: Amounts): number[] =>
    kinds.map((kind) => round((Object.hasOwn(hours, kind) ? hours[kind]! : 0) / (isMemory(kind) ? 1024 : 1)));
  const measured = [...measuredColumns(rows, round), ...gpuColumns(rows, round)];
  return [
    [
      by,
      ...heads,
      'started',
      'mean_wait_s',
      'max_wait_s',
      'preempted',
      ...heads.map((head) => `lost_${head}`),
      ...measured.map(([head]) => head),
    ],
    rows.map((row) => [
      printable(row.name),
      ...hourCells(row.hours),
      ...[row.waits.count, round(row.waits.mean), round(row.waits.max), row.preempted.containers],
      ...hourCells(row.preempted.hours),
      ...measured.map(([, cell]) => cell(row)),
    ]),
  ];
}

/** A name that looks like a formula stays text in a spreadsheet. */
export function usageCsv(by: string, rows: UsageRow[]): string {
  const [heads, cells] = cellsOf(by, rows, 6);
  return stringify([heads, ...cells], { escape_formulas: true });
}
