import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { z } from 'zod';
import type { AppSpec, Heartbeat } from '#lib/contracts';
import { decodeFile } from '#lib/text-file';

// Reads Alibaba's 2023 GPU cluster trace ("openb") from the folder that holds its CSV files.

const amount = z
  .string()
  .regex(/^\d+(\.\d+)?$/, 'must be a number, zero or more')
  .transform(Number);
const optionalAmount = z.preprocess((text) => (text === '' ? undefined : text), amount.optional());

const nodeRow = z.object({
  sn: z.string().min(1),
  cpu_milli: amount,
  memory_mib: amount,
  gpu: amount,
  model: z.string(),
});

/** Times are seconds from the start of the trace. */
const podRow = z.object({
  name: z.string(),
  cpu_milli: amount,
  memory_mib: amount,
  num_gpu: amount,
  gpu_milli: amount,
  gpu_spec: z.string(),
  qos: z.string(),
  creation_time: optionalAmount,
  deletion_time: optionalAmount,
  scheduled_time: optionalAmount,
});

export type TraceNode = z.output<typeof nodeRow>;
export type Pod = z.output<typeof podRow>;

function readRows<Row>(file: string, schema: z.ZodType<Row>): Row[] {
  try {
    const rows: unknown[] = parse(decodeFile(readFileSync(file)), {
      columns: (header: string[]) => header.map((name) => name.toLowerCase()),
      skip_empty_lines: true,
      trim: true,
    });
    if (rows.length === 0) throw new Error('it has no rows');
    return rows.map((row, place) => {
      const { data, error } = schema.safeParse(row);
      if (!error) return data;
      const { path, message } = error.issues[0]!;
      throw new Error(`row ${place + 1}, column ${path.join()}: ${message}`);
    });
  } catch (cause) {
    throw new Error(`Cannot read ${file} as part of the openb trace: ${(cause as Error).message}`, { cause });
  }
}

export function readNodes(folder: string, list: 'gpu' | 'all'): TraceNode[] {
  return readRows(join(folder, `openb_node_list_${list}_node.csv`), nodeRow);
}

export function readPods(folder: string, list: string): Pod[] {
  return readRows(join(folder, `openb_pod_list_${list}.csv`), podRow);
}

export function heartbeatOf({ memory_mib, cpu_milli, gpu, model }: TraceNode): Heartbeat {
  return {
    resources: { memory: memory_mib, vcores: cpu_milli / 1000, gpu },
    ...(model && { attributes: { model } }),
  };
}

export function gpusOf(pod: Pod): number {
  return (pod.num_gpu * pod.gpu_milli) / 1000;
}

export function taskOf(pod: Pod): NonNullable<AppSpec['tasks']>[number] {
  return {
    resources: { memory: pod.memory_mib, vcores: pod.cpu_milli / 1000, gpu: gpusOf(pod) },
    ...(pod.gpu_spec && { attributes: { model: [...new Set(pod.gpu_spec.split('|'))] } }),
  };
}
