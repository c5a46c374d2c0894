import type { Cluster } from '#lib/cluster';
import type { TaskRecord, TaskSpec, WrittenAmounts } from '#lib/contracts';
import { checkMaximum, devicesIn, readAsk, roundAsk } from '#lib/resources';
import { isSameJson } from './same-json';
import { Refusal, quote } from '#lib/wire';

/** A task as asked, with `command`, `env` and `data` replaced by their hash. The core never sees those. */
export type SealedTask = Omit<TaskSpec, 'command' | 'env' | 'data'> & Pick<TaskRecord, 'command' | 'payload'>;

/** A checked task, and where in the request it stands. */
export interface AskedTask {
  field: string;
  record: TaskRecord;
}

type Size = Pick<TaskRecord, 'asked' | 'resources' | 'devices'>;

/** Validation sees the ask as written; rounding comes after it, and never refuses. */
function sizeOf({ config }: Cluster, written: WrittenAmounts, field: string): Size {
  const asked = readAsk(written, config.devices, field);
  checkMaximum(asked, config.allocation.maximum, field);
  const resources = roundAsk(asked, config.allocation);
  const devices = devicesIn(resources, config.devices);
  return {
    asked: isSameJson(asked, resources) ? undefined : asked,
    resources,
    devices: devices.length > 0 ? devices : undefined,
  };
}

/** A new task, or `before` with the fields that the spec names changed. */
export function taskRecord(
  state: Cluster,
  spec: SealedTask,
  name: string,
  field: string,
  before?: TaskRecord,
): TaskRecord {
  if (before && spec.payload !== undefined && spec.payload !== before.payload) {
    const message = `${field}: the command, env and data of task ${quote(name)} cannot change; add a task under another name.`;
    throw new Refusal('conflict', message);
  }
  const size = before && !spec.resources ? before : sizeOf(state, spec.resources ?? {}, `${field}.resources`);
  return {
    name,
    count: spec.count ?? before?.count ?? 1,
    asked: size.asked,
    resources: size.resources,
    devices: size.devices,
    command: spec.command ?? before?.command,
    payload: spec.payload ?? before?.payload,
    partition: spec.partition ?? before?.partition,
    attributes: spec.attributes ?? before?.attributes,
    avoid: spec.avoid ?? before?.avoid,
    retries: spec.retries ?? before?.retries,
    maxFailures: spec.maxFailures ?? before?.maxFailures,
    maxRunning: spec.maxRunning ?? before?.maxRunning,
    maxRuntime: spec.maxRuntime ?? before?.maxRuntime,
  };
}

export function nameOf(spec: SealedTask, place: number): string {
  return spec.name ?? (place === 0 ? 'task' : `task-${place}`);
}

export function requireDistinctNames(tasks: AskedTask[]): void {
  const names = new Set<string>();
  for (const { field, record } of tasks) {
    if (names.has(record.name)) {
      throw new Refusal('invalid', `${field}.name: two tasks are called ${quote(record.name)}; rename one.`);
    }
    names.add(record.name);
  }
}
