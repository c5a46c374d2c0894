import type { Comparison, QueueComparison } from '#audit/whatif/compare';
import type { QueueMetrics } from '#audit/whatif/replay-metrics';
import { formatHours } from '#core/resources/amounts/format-hours';
import { table } from '../terminal/table';

const units = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
] as const;

const rounded = (value: number): string =>
  String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

function span(ms: number): string {
  const [unit, size] = units.find(([, size]) => Math.abs(ms) >= 2 * size) ?? ['ms', 1];
  return `${rounded(ms / size)}${unit}`;
}

type Cell = string | number;
type Measure = [label: string, text: (metrics: QueueMetrics) => Cell];

function measuresOf(all: QueueMetrics[]): Measure[] {
  const resources = new Set(all.flatMap(({ hours }) => Object.keys(hours)));
  const unstarted: Measure = ['never started', ({ unstarted }): Cell => unstarted];
  return [
    ['apps', ({ apps }): Cell => apps],
    ...(all.some(({ unstarted }) => unstarted > 0) ? [unstarted] : []),
    ['mean wait', ({ meanWaitMs }): Cell => span(meanWaitMs)],
    ['p95 wait', ({ p95WaitMs }): Cell => span(p95WaitMs)],
    ['preempted', ({ preempted }): Cell => preempted],
    ...[...resources].map((name): Measure => {
      const [label, size] = name.endsWith('memory') ? [`${name} GiB`, 1024] : [name, 1];
      return [`${label} hours`, ({ hours }): Cell => rounded((hours[name] ?? 0) / size)];
    }),
  ];
}

function errorOf({ errorMs, real }: QueueComparison): string {
  if (errorMs === undefined) return '';
  const part = real!.meanWaitMs > 0 ? ` (${((100 * errorMs) / real!.meanWaitMs).toFixed(1)}%)` : '';
  return `${errorMs > 0 ? '+' : ''}${span(errorMs)}${part}`;
}

const maxBudgetsShown = 20;

function budgetLines(runs: Comparison['runs'], run: 'old' | 'new'): string[] {
  const [ranOut, where] = [runs[run]?.ranOut, `the ${runs.old ? `${run} ` : ''}run`];
  if (!ranOut) return [];
  if (ranOut.length === 0) return ['', `No budget ran out in ${where}.`];
  const lines = ranOut
    .slice(0, maxBudgetsShown)
    .map(({ queue, user, resource, hours, per, at, renewsAt }) => {
      const early = span(Date.parse(renewsAt) - Date.parse(at));
      return `  ${user ? `${user} in ` : ''}${queue}: ${formatHours(resource, hours)} of ${resource} a ${per}, at ${at}, ${early} before its renewal`;
    });
  const more = ranOut.length - lines.length;
  return [
    '',
    `Budgets that ran out in ${where}:`,
    ...lines,
    ...(more > 0 ? [`  and ${more} more; --json has all`] : []),
  ];
}

/** A replay of the log also has the period that it took from there. */
export type Report = Comparison & { from?: string; to?: string };

export function comparisonLines({ queues, runs, assumptions, from, to }: Report): string[] {
  const isReal = queues.some(({ real }) => real);
  const columns = (['real', 'old', 'new'] as const).slice(isReal ? 0 : runs.old ? 1 : 2);
  const rows = queues.flatMap((queue) => {
    const metrics = columns.map((column) => queue[column]);
    return measuresOf(metrics.filter((one) => one !== undefined)).map(([label, text], place) => [
      place === 0 ? queue.queue : '',
      label,
      ...metrics.map((one) => (one ? text(one) : '-')),
      ...(isReal ? [label === 'mean wait' ? errorOf(queue) : ''] : []),
    ]);
  });
  const heads = runs.old ? columns.map((column) => column.toUpperCase()) : ['RESULT'];
  const refusals = (['old', 'new'] as const).flatMap((run) => {
    const { apps, changes, examples = [] } = runs[run]?.refused ?? {};
    if (examples.length === 0) return [];
    const heading = `The ${runs.old ? `${run} ` : ''}run left out ${apps} app(s) and ${changes} change(s) that it refused, such as:`;
    return ['', heading, ...examples.map((example) => `  ${example}`)];
  });
  const period = (run: 'old' | 'new'): string => span(runs[run]!.seconds * 1000);
  return [
    ...table(['QUEUE', '', ...heads, ...(isReal ? ['OLD - REAL'] : [])], rows),
    '',
    ...(from ? [`From ${from} to ${to}.`] : []),
    runs.old && period('old') !== period('new')
      ? `The old run covers ${period('old')}, and the new ${period('new')}.`
      : `This covers ${period('new')}.`,
    ...refusals,
    ...budgetLines(runs, 'old'),
    ...budgetLines(runs, 'new'),
    '',
    'Assumed:',
    ...assumptions.map((assumption) => `  ${assumption}`),
  ];
}
