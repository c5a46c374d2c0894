import { stringify } from 'csv-stringify/sync';
import type { Amounts, Request, UsageRow } from '#contracts';
import { whole } from '../connection/with-client';
import { type SourceOptions, withSource } from '../connection/with-source';
import { type WireMoment, periodOf } from '../input/moment';
import { note, printable, show, warn } from '../terminal/output';
import { table } from '../terminal/table';

export interface UsageOptions
  extends SourceOptions, Pick<Request<'audit.usage'>, 'queue' | 'user' | 'workflow'> {
  by: 'queue' | 'user' | 'workflow';
  from?: string;
  to?: string;
  csv?: boolean;
}

/** A long period is folded event by event, and a repeat would start that again. */
const callOptions = { patienceMs: 600_000, deadlineMs: 600_000 };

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

/** A table has those columns beside the GPU-hours. In CSV they are last, so that the others keep their places. */
function inTableOrder<Cell>(heads: string[], line: Cell[]): Cell[] {
  const [place, first] = [heads.indexOf('gpu_hours') + 1, heads.lastIndexOf('gpu_used_hours')];
  if (place === 0 || first < 0) return line;
  return [...line.slice(0, place), ...line.slice(first), ...line.slice(place, first)];
}

/** The heads, and a line of cells for each row. */
function cellsOf(
  by: string,
  rows: UsageRow[],
  round: (value: number) => number,
): [string[], (string | number)[][]] {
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

const positionOf = (moment: WireMoment | undefined): number | undefined =>
  typeof moment === 'number' ? moment : undefined;

const boundText = (time: string, position: number | undefined): string =>
  position === undefined ? time : `${time} (position ${position})`;

export async function showUsage(options: UsageOptions): Promise<void> {
  const { by, queue, user, workflow } = options;
  const { from, to } = await periodOf(options, 'end');
  await withSource(options, async (client) => {
    const body = { by, queue, user, workflow, from, to, limit: 10_000 };
    const reply = await whole(client.pages('audit.usage', body, callOptions), 'rows');
    const [heads, cells] = cellsOf(by, reply.rows, (value) => Number(value.toFixed(options.csv ? 6 : 2)));
    const [fromPosition, toPosition] = [positionOf(from), positionOf(to)];
    const period = `from ${boundText(reply.from, fromPosition)} to ${boundText(reply.to, toPosition)}`;
    const heading = `${cells.length > 0 ? 'Usage' : 'No usage'}${reply.user ? ` of ${reply.user}` : ''} ${period}`;
    if (options.csv) {
      warn(reply.warnings);
      note(heading);
      return void process.stdout.write(stringify([heads, ...cells], { escape_formulas: true }));
    }
    const named = cells.map(([name, ...hourCells]) => inTableOrder(heads, [name || '(none)', ...hourCells]));
    show({ ...reply, fromPosition, toPosition }, options, () => [
      heading,
      ...table(
        inTableOrder(heads, heads).map((head) =>
          head.replace('_hours', '-h').replace('percent', '%').replaceAll('_', ' ').toUpperCase(),
        ),
        named,
      ),
    ]);
  });
}
