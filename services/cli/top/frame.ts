import Table from 'cli-table3';
import type { Amounts, QueueView } from '#client';
import { printable } from '#contracts/wire';
import { age, amounts, dominantShare } from '../terminal/amounts';
import { bar, table } from '../terminal/table';
import { jobHead, jobRow, memoryPair, rounded } from './job-rows';
import type { Sample } from './sample';

export interface Size {
  columns: number;
  rows: number;
}

type Row = (string | number)[];

const queueHead = ['QUEUE', 'USAGE', 'GUARANTEED', 'APPS', 'GPUS', 'WAITING'];

/** Cuts a line to the window by the cells that it takes, which for a wide character are two. */
function clip(line: string, columns: number): string {
  if (2 * line.length <= columns) return line;
  const cell = new Table({
    colWidths: [columns],
    style: { border: [], 'padding-left': 0, 'padding-right': 0 },
  });
  cell.push([line.slice(0, 2 * columns).toWellFormed()]);
  return cell.toString().split('\n')[1]!.slice(1, -1).trimEnd();
}

function overPartitions(queue: QueueView, field: 'used' | 'pending' | 'guaranteed'): Amounts {
  const named = Object.entries(queue.partitions).flatMap(([name, usage]) => (name ? [usage] : []));
  const all = new Map<string, number>();
  for (const usage of [queue, ...named])
    for (const [key, amount] of Object.entries(usage[field])) all.set(key, (all.get(key) ?? 0) + amount);
  return Object.fromEntries(all);
}

function resourceRows({ total, used, queues: [root] }: Sample): Row[] {
  const row = (label: string, key: string, taken = 0, all = 0): Row[] => {
    if (all === 0) return [];
    const figures = key === 'memory' ? memoryPair(taken, all) : `${rounded(taken)}/${rounded(all)}`;
    return [
      [
        label,
        bar(taken / all),
        key === 'gpu' ? `${figures}, ${rounded(Math.max(0, all - taken))} free` : figures,
      ],
    ];
  };
  return [
    ...['vcores', 'memory', 'gpu'].flatMap((key) => row(key, key, used[key], total[key])),
    ...Object.entries(root?.partitions ?? {}).flatMap(([name, usage]) =>
      name ? row(`gpu in ${name}`, 'gpu', usage.used.gpu, usage.max.gpu) : [],
    ),
  ];
}

/** The leaves: those with the user's apps, and then the busiest. */
function queueRows({ queues, total, jobs }: Sample): Row[] {
  const own = new Set(jobs.map(({ app }) => app.queue));
  return queues
    .filter(({ leaf }) => leaf)
    .map((queue) => {
      const used = overPartitions(queue, 'used');
      return { queue, used, share: dominantShare(used, total), isOwn: Number(own.has(queue.path)) };
    })
    .sort((a, b) => b.isOwn - a.isOwn || b.share - a.share || b.queue.apps - a.queue.apps)
    .map(({ queue, used, share }) => [
      queue.state === 'running' ? queue.path : `${queue.path} (${queue.state})`,
      bar(share),
      `${Math.round(100 * dominantShare(overPartitions(queue, 'guaranteed'), total))}%`,
      queue.apps,
      used.gpu ? rounded(used.gpu) : '-',
      amounts(overPartitions(queue, 'pending')),
    ]);
}

/** A blank line and a table, in at most `height` lines, of which the last says what is left out. */
function section(head: string[], rows: Row[], height: number, hasMore = false): string[] {
  if (rows.length === 0 || height < 3) return [];
  if (!hasMore && rows.length + 2 <= height) return ['', ...table(head, rows)];
  const shown = rows.slice(0, height - 3);
  const hidden = rows.length - shown.length;
  const rest = hasMore ? (hidden > 0 ? `over ${hidden} more` : 'more') : `${hidden} more`;
  return ['', ...(shown.length > 0 ? table(head, shown) : [head[0]!]), `… and ${rest}`];
}

/** `problem` is why the sample is not fresh. */
export function statusLine({ user, takenMs }: Sample, nowMs: number, problem?: string): string {
  const taken = new Date(takenMs);
  if (problem !== undefined) return `STALE for ${age(taken.toISOString(), nowMs)}: ${problem}`;
  return `${user} at ${taken.toTimeString().slice(0, 8)}. Apps show used/asked`;
}

/** The lines of one frame, free of control characters. With no size, it holds all of the sample. */
export function frame(sample: Sample, status: string, size?: Size): string[] {
  // A longer table would be split in two.
  const rows = size ? Math.min(size.rows, 200) : Infinity;
  const resources = section(
    ['CLUSTER', 'GRANTED', ''],
    resourceRows(sample),
    Math.max(5, Math.floor(rows / 3)),
  );
  const left = rows - 1 - resources.length;
  const jobs = sample.jobs.map((job) => jobRow(job, sample.takenMs));
  const jobsHeight = jobs.length + 2 + Number(sample.hasMoreJobs);
  const queuesHeight = Math.max(Math.floor(left / 3), left - jobsHeight);
  const queues = section(queueHead, queueRows(sample), queuesHeight, sample.hasMoreQueues);
  const own =
    jobs.length > 0
      ? section(jobHead, jobs, left - queues.length, sample.hasMoreJobs)
      : ['', 'No app of yours runs or waits.'];
  const lines = [printable(status), ...resources, ...queues, ...own];
  return size ? lines.slice(0, rows).map((line) => clip(line, size.columns)) : lines;
}
