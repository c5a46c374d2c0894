import { z } from 'zod';
import type { Heartbeat, TaskSpec } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import { parseKey } from '#core/resources/amounts/keys';
import { readAmount } from '#core/resources/amounts/read-amount';
import { type NumberColumn, respellNumbers } from './csv-numbers';
import { type Layout, type Line, readTable } from './csv-table';
import { type Entry, entryOf, moment, readAt } from './trace-lines';

// Reads the CSV files of Alibaba's 2023 GPU cluster trace, "openb".

const amount = z
  .string('is missing')
  .regex(/^\d+(\.\d+)?(e[+-]?\d\d?)?$/i, 'must be a number, zero or more, written like 12000 or 0.5')
  .transform(Number);
const optionalAmount = z.preprocess((text) => (text === '' ? undefined : text), amount.optional());
const words = z
  .string('is missing')
  .refine(
    (text) => !text.includes('\uFFFD'),
    'has letters that are not in UTF-8; save the file as "CSV UTF-8"',
  );
const id = words.min(1, 'is empty');

/** Takes a size such as `16 GiB` too. */
const mebibytes = z.preprocess(
  (text) =>
    typeof text === 'string' && /^[\d.]+ ?[kmgtp]i?b?$/i.test(text)
      ? String(readAmount(text, parseKey('memory'), 'memory', 'column memory_mib'))
      : text,
  amount,
);
/** Takes Kubernetes' `500m` too. */
const thousandths = z.preprocess(
  (text) => (typeof text === 'string' ? text.replace(/(?<=\d) ?m$/, '') : text),
  amount,
);

export const nodeRow = z.object({
  sn: id,
  cpu_milli: thousandths,
  memory_mib: mebibytes,
  gpu: amount,
  // An unquoted 32,000 moves the count of GPUs here, and an empty model then passes for a trailing separator.
  model: words.refine(
    (text) => !/^\d\d?$/.test(text),
    'holds a count, so the cells have shifted; put quotes around a number with a comma',
  ),
});

/** Times are seconds from the start of the trace. */
export const podRow = z.object({
  name: id,
  cpu_milli: thousandths,
  memory_mib: mebibytes,
  num_gpu: amount,
  gpu_milli: thousandths,
  gpu_spec: words,
  qos: words,
  creation_time: optionalAmount,
  deletion_time: optionalAmount,
  scheduled_time: optionalAmount,
});
/** A cell with a unit or a colon is read as in any other trace. */
const timeCell = words
  .transform((cell) => (/[a-z:]/i.test(cell) ? String(moment.safeParse(cell).data ?? cell) : cell))
  .refine(
    (cell) => amount.safeParse(cell).success,
    'must be a number of seconds, zero or more, a duration such as 1:30:00, or a time with an offset, such as 2030-01-31T09:00Z',
  )
  .transform(Number);
const timedPodRow = podRow.extend({
  creation_time: timeCell,
  deletion_time: timeCell,
  scheduled_time: words.pipe(
    z.union([z.literal('').transform(() => undefined), timeCell], 'must be a number, or empty'),
  ),
});

export type OpenbNode = z.output<typeof nodeRow>;
export type Pod = z.output<typeof podRow>;

const layout: Layout = {
  columns: Object.keys({ ...nodeRow.shape, ...podRow.shape }),
  key: 'cpu_milli',
  optional: 'model',
};

const numberColumns: NumberColumn[] = [
  ...['cpu_milli', 'gpu_milli', 'gpu', 'num_gpu'].map((name) => ({ name, wholeIn: /^m?$/ })),
  { name: 'memory_mib', wholeIn: /^([km]i?b?)?$/i },
  ...['creation_time', 'deletion_time', 'scheduled_time'].map((name) => ({ name })),
];

/** The rows of a list, with their numbers in plain spelling. */
export function csvLinesOf(file: string, text: string): Line[] {
  const table = readTable(file, text, layout);
  const start = /\S.*/.exec(text)?.[0];
  if (!table && start !== undefined) {
    const message = `${file} is neither JSON Lines nor an openb list, which names columns such as cpu_milli, parted by commas, semicolons or tabs, below at most ${limits.traceTitleLines} lines. It begins with ${quote(start)}.`;
    throw new Refusal('invalid', message);
  }
  if (!table?.lines.length) throw new Refusal('invalid', `${file} has no rows below a header.`);
  respellNumbers(table.lines, numberColumns, table.separator);
  return table.lines;
}

export function rowOf<Row>({ place, cells }: Line, schema: z.ZodType<Row>): Row {
  const { data, error } = readAt(place, () => schema.safeParse(cells));
  if (!error) return data;
  const { path, message } = error.issues[0]!;
  const cell = cells[path.join()];
  const found = cell ? ` It is ${quote(cell)}.` : '';
  throw new Refusal('invalid', `${place}: column ${path.join()} ${message}.${found}`);
}

export function heartbeatOf({ memory_mib, cpu_milli, gpu, model }: OpenbNode): Heartbeat {
  return {
    resources: { memory: memory_mib, vcores: cpu_milli / 1000, gpu },
    ...(model && { attributes: { model } }),
  };
}

export function gpusOf(pod: Pod): number {
  return (pod.num_gpu * pod.gpu_milli) / 1000;
}

export function taskOf(pod: Pod): TaskSpec {
  return {
    resources: { memory: pod.memory_mib, vcores: pod.cpu_milli / 1000, gpu: gpusOf(pod) },
    ...(pod.gpu_spec && {
      attributes: { model: [...new Set(pod.gpu_spec.split('|').map((model) => model.trim()))] },
    }),
  };
}

function nodeEntryOf(line: Line): Entry {
  const node = rowOf(line, nodeRow);
  return entryOf(line.place, { node: node.sn, ...heartbeatOf(node) });
}

function podEntryOf(line: Line): Entry {
  const pod = rowOf(line, timedPodRow);
  const runtime = pod.deletion_time - (pod.scheduled_time ?? pod.creation_time);
  if (runtime < 0)
    throw new Refusal('invalid', `${line.place}: column deletion_time is before the pod's start.`);
  const tasks = [{ ...taskOf(pod), runtime }];
  return entryOf(line.place, { app: pod.name, at: pod.creation_time, queue: pod.qos || undefined, tasks });
}

/** A node or a pod may be called `sum`, and then mostly has a model or a queue. */
function isTotal({ cells: { sn, name, model, qos } }: Line): boolean {
  const label = (sn ?? name ?? '').replace(/:$/, '');
  if (/^(grand |sub)?totals?$/i.test(label)) return true;
  return !model && !qos && /^(sum|summe|somme|suma|gesamt|ergebnis|totale|totaal)$/i.test(label);
}

/** Refuses the rows that a spreadsheet has around its data. */
function checkRows(lines: Line[]): void {
  const { place, cells: first } = lines[0]!;
  if (first.cpu_milli && !/\d/.test(Object.values(first).join('')))
    throw new Refusal('invalid', `${place}: has no numbers; remove it if it is a row of units.`);
  const sums = lines.find(isTotal);
  if (sums) throw new Refusal('invalid', `${sums.place}: is a row of totals, and no node or pod; remove it.`);
}

/** `LS` and `ls` would be two queues, each with a share of its own. */
function checkQueues(lines: Line[]): void {
  const spellings = new Map<string, string>();
  for (const { place, cells } of lines) {
    const { qos = '' } = cells;
    const first = spellings.get(qos.toLowerCase()) ?? qos;
    if (first !== qos)
      throw new Refusal(
        'invalid',
        `${place}: column qos is ${quote(qos)}, and ${quote(first)} in an earlier row; use one letter case.`,
      );
    spellings.set(qos.toLowerCase(), qos);
  }
}

/** A list of nodes, or one of pods. */
export function readOpenb(file: string, text: string, assumptions: string[]): Entry[] {
  const lines = csvLinesOf(file, text);
  checkRows(lines);
  if ('sn' in lines[0]!.cells) return lines.map(nodeEntryOf);
  checkQueues(lines);
  const unscheduled = lines.filter(({ cells }) => !cells.scheduled_time).length;
  if (unscheduled > 0)
    assumptions.push(`${unscheduled} pod(s) were never scheduled. Each runs for as long as it existed.`);
  return lines.map(podEntryOf);
}
