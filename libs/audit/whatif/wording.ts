import type { Comparison, QueueComparison, QueueMetrics } from '#contracts';
import { formatHours } from '#core/resources/amounts/format-hours';

// The command line and the console both show a comparison in these words, so this file needs nothing of Node.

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

/** A replay of the log also has the period that it took from there. */
export type Report = Comparison & { from?: string; to?: string };

export interface Figures {
  /** The columns of figures. With `real`, each row ends in one more: the old run's error. */
  columns: ('real' | 'old' | 'new')[];
  queues: { queue: string; rows: [label: string, ...cells: Cell[]][] }[];
}

export function figuresOf({ queues, runs }: Report): Figures {
  const isReal = queues.some(({ real }) => real);
  const columns = (['real', 'old', 'new'] as const).slice(isReal ? 0 : runs.old ? 1 : 2);
  const rowsOf = (queue: QueueComparison): [string, ...Cell[]][] => {
    const metrics = columns.map((column) => queue[column]);
    return measuresOf(metrics.filter((one) => one !== undefined)).map(([label, text]) => [
      label,
      ...metrics.map((one) => (one ? text(one) : '-')),
      ...(isReal ? [label === 'mean wait' ? errorOf(queue) : ''] : []),
    ]);
  };
  return { columns, queues: queues.map((queue) => ({ queue: queue.queue, rows: rowsOf(queue) })) };
}

export function coverageOf({ runs }: Report): string {
  const period = (run: 'old' | 'new'): string => span(runs[run]!.seconds * 1000);
  return runs.old && period('old') !== period('new')
    ? `The old run covers ${period('old')}, and the new ${period('new')}.`
    : `This covers ${period('new')}.`;
}

export interface Note {
  heading: string;
  items: string[];
}

const maxBudgetsShown = 20;
const nameOf = (runs: Comparison['runs'], run: 'old' | 'new'): string => (runs.old ? `${run} run` : 'run');

function refusalNote(runs: Comparison['runs'], run: 'old' | 'new'): Note[] {
  const { apps, changes, examples = [] } = runs[run]?.refused ?? {};
  const heading = `The ${nameOf(runs, run)} left out ${apps} app(s) and ${changes} change(s) that it refused, such as:`;
  return examples.length === 0 ? [] : [{ heading, items: examples }];
}

function budgetNote(runs: Comparison['runs'], run: 'old' | 'new'): Note[] {
  const ranOut = runs[run]?.ranOut;
  if (!ranOut) return [];
  if (ranOut.length === 0) return [{ heading: `No budget ran out in the ${nameOf(runs, run)}.`, items: [] }];
  const items = ranOut
    .slice(0, maxBudgetsShown)
    .map(({ queue, user, resource, hours, per, at, renewsAt }) => {
      const early = span(Date.parse(renewsAt) - Date.parse(at));
      return `${user ? `${user} in ` : ''}${queue}: ${formatHours(resource, hours)} of ${resource} a ${per}, at ${at}, ${early} before its renewal`;
    });
  const more = ranOut.length - items.length;
  if (more > 0) items.push(`and ${more} more; --json has all`);
  return [{ heading: `Budgets that ran out in the ${nameOf(runs, run)}:`, items }];
}

/** What the runs refused, the budgets that ran out, and what was assumed. */
export function notesOf({ runs, assumptions }: Report): Note[] {
  const both = ['old', 'new'] as const;
  return [
    ...both.flatMap((run) => refusalNote(runs, run)),
    ...both.flatMap((run) => budgetNote(runs, run)),
    { heading: 'Assumed:', items: assumptions },
  ];
}
