import { parse } from 'csv-parse/sync';
import { z } from 'zod';
import type { Heartbeat, TaskSpec } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import { type Entry, entryOf, moment, readAt } from './trace-lines';

// Reads the CSV files of Alibaba's 2023 GPU cluster trace, "openb".

const amount = z
  .string('is missing')
  .regex(/^\d+(\.\d+)?(e[+-]?\d\d?)?$/i, 'must be a number, zero or more, written like 12000 or 0.5')
  .transform(Number);
const optionalAmount = z.preprocess((text) => (text === '' ? undefined : text), amount.optional());
const words = z.string('is missing');

export const nodeRow = z.object({
  sn: words.min(1),
  cpu_milli: amount,
  memory_mib: amount,
  gpu: amount,
  model: words,
});

/** Times are seconds from the start of the trace. */
export const podRow = z.object({
  name: words,
  cpu_milli: amount,
  memory_mib: amount,
  num_gpu: amount,
  gpu_milli: amount,
  gpu_spec: words,
  qos: words,
  creation_time: optionalAmount,
  deletion_time: optionalAmount,
  scheduled_time: optionalAmount,
});
/** A cell with a unit or a colon is read as in any other trace. */
const timeCell = words
  .transform((cell) => (/[a-z:]/i.test(cell) ? String(moment.safeParse(cell).data ?? cell) : cell))
  .pipe(amount);
const timedPodRow = podRow.extend({
  creation_time: timeCell,
  deletion_time: timeCell,
  scheduled_time: words.pipe(
    z.union([z.literal('').transform(() => undefined), timeCell], 'must be a number, or empty'),
  ),
});

export type OpenbNode = z.output<typeof nodeRow>;
export type Pod = z.output<typeof podRow>;

interface Line {
  place: string;
  cells: Record<string, string>;
}

export function csvLinesOf(file: string, text: string): Line[] {
  const lines = readAt(file, () =>
    parse<Line, Line['cells']>(text, {
      columns: (header: string[]) => header.map((name) => name.toLowerCase()),
      delimiter: [',', ';', '\t'],
      record_delimiter: ['\r\n', '\n', '\r'],
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
      trim: true,
      on_record: (cells, { lines: line }) => ({ place: `${file}:${line}`, cells }),
    }),
  );
  if (lines.length === 0) throw new Refusal('invalid', `${file} has no rows below a header.`);
  return lines;
}

export function rowOf<Row>({ place, cells }: Line, schema: z.ZodType<Row>): Row {
  const { data, error } = schema.safeParse(cells);
  if (!error) return data;
  const { path, message } = error.issues[0]!;
  throw new Refusal('invalid', `${place}: column ${path.join()} ${message}.`);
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
    ...(pod.gpu_spec && { attributes: { model: [...new Set(pod.gpu_spec.split('|'))] } }),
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

/** A list of nodes, or one of pods. */
export function readOpenb(file: string, text: string, assumptions: string[]): Entry[] {
  const [header = ''] = /\S.*/.exec(text) ?? [];
  if (!/\bcpu_milli\b/i.test(header)) {
    const message = `${file} is neither JSON Lines nor an openb list, whose first line names columns such as cpu_milli. It begins with ${quote(header)}.`;
    throw new Refusal('invalid', message);
  }
  const lines = csvLinesOf(file, text);
  const sums = lines.find(({ cells }) => /^totals?:?$/i.test(cells.sn ?? cells.name ?? ''));
  if (sums) throw new Refusal('invalid', `${sums.place}: is a row of totals, and no node or pod; remove it.`);
  if ('sn' in lines[0]!.cells) return lines.map(nodeEntryOf);
  const unscheduled = lines.filter(({ cells }) => !cells.scheduled_time).length;
  if (unscheduled > 0)
    assumptions.push(`${unscheduled} pod(s) were never scheduled. Each runs for as long as it existed.`);
  return lines.map(podEntryOf);
}
