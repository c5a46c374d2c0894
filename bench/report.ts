import { type ResultColumn, type ResultRow, type Results, yarnIsBound } from './results';
import { geometricMean, show } from './statistics';
import { workloads } from './workloads';

const sides = ['core', 'durable', 'separate'] as const;
type Side = (typeof sides)[number];

export interface Target {
  target: string;
  measured: string;
  met: boolean;
}

const headings: Record<ResultColumn, string> = {
  core: 'Core',
  durable: 'Durable',
  separate: 'Separate processes',
  capacity: 'CapacityScheduler',
  fair: 'FairScheduler',
};

/** As multiples of YARN's faster scheduler: the geometric mean over the workloads, and the least of them. */
const aims: Record<Side, { mean?: number; least: number }> = {
  core: { mean: 15, least: 6 },
  durable: { mean: 3, least: 1.5 },
  separate: { least: 1 },
};

/** Rounded down, so that a missed target never looks met. */
export function times(ratio: number): string {
  return `${(Math.floor(ratio * 10 + 1e-9) / 10).toFixed(1)}×`;
}

function ratiosOf(rows: ResultRow[], side: Side): number[] {
  return rows.flatMap((row) => (row.yarn ? row[side] / row.yarn : []));
}

export function meanRatios(rows: ResultRow[]): Record<Side, number> | undefined {
  if (!rows.every((row) => row.yarn)) return undefined;
  const meanOf = (side: Side): number => geometricMean(ratiosOf(rows, side));
  return { core: meanOf('core'), durable: meanOf('durable'), separate: meanOf('separate') };
}

/** None unless every workload ran beside YARN. */
export function targetsOf(rows: ResultRow[]): Target[] {
  return sides.flatMap((side) => {
    const [{ mean, least }, ratios] = [aims[side], ratiosOf(rows, side)];
    if (ratios.length < Object.keys(workloads).length) return [];
    const judge = (target: string, ratio: number, min: number): Target => ({
      target: `${headings[side]}: ${target}`,
      measured: times(ratio),
      met: ratio >= min,
    });
    return [
      ...(mean ? [judge(`${mean}× YARN as the geometric mean`, geometricMean(ratios), mean)] : []),
      judge(`no workload under ${least}× YARN`, Math.min(...ratios), least),
    ];
  });
}

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function cell(row: ResultRow, column: ResultColumn): string {
  const [min, max] = row.spreads[column]!;
  const text = show(row[column]!) + (row.partial.includes(column) ? '†' : '');
  if (row.atMost.includes(column)) return `under ${text}`;
  return min === max ? text : `${text} (${show(min)} to ${show(max)})`;
}

/** As Markdown. */
export function report({ workloads: rows, runs, flushMs, machine }: Results): string {
  const columns = (Object.keys(headings) as ResultColumn[]).filter((column) =>
    rows.every((row) => row[column]),
  );
  const parts = [
    `Allocations a second: the median of ${runs === 1 ? 'one run' : `${runs} interleaved runs`}, with the range. A figure with no range is from one run.`,
    table(
      ['Workload', ...columns.map((column) => headings[column])],
      rows.map((row) => [row.name, ...columns.map((column) => cell(row, column))]),
    ),
    `Measured on ${machine}. The disk flushes in ${flushMs} ms.`,
  ];
  if (rows.some((row) => row.partial.length > 0))
    parts.push('† The steady rate in the first part of the workload.');
  const modes = rows.flatMap(({ name, capacityMode }) => (capacityMode ? `${capacityMode} on ${name}` : []));
  if (modes.length > 0) parts.push(`CapacityScheduler's faster mode: ${modes.join(', ')}.`);
  const means = meanRatios(rows);
  if (means) {
    const line = (name: string, ratios: number[], bound: boolean): string[] => [
      name,
      ...ratios.map((ratio) => (bound ? 'over ' : '') + times(ratio)),
    ];
    const lines = rows.map((row) =>
      line(
        row.name,
        sides.map((side) => row[side] / row.yarn!),
        yarnIsBound(row),
      ),
    );
    lines.push(
      line(
        'Geometric mean',
        sides.map((side) => means[side]),
        rows.some(yarnIsBound),
      ),
    );
    parts.push(table(["Against YARN's faster scheduler", ...sides.map((side) => headings[side])], lines));
  }
  const verdicts = targetsOf(rows).map(({ target, measured, met }) => [
    target,
    measured,
    met ? 'met' : 'missed',
  ]);
  if (verdicts.length > 0) parts.push(table(['Target', 'Measured', 'Verdict'], verdicts));
  return parts.join('\n\n');
}
