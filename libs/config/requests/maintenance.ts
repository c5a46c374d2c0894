import type { Request } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import { readTime } from '../time/read-time';

export interface MaintenanceOptions {
  at?: string;
  until?: string;
  reason?: string;
  gpu?: string[];
  device?: string[];
}

type Window = Pick<Request<'node.update'>, 'at' | 'until' | 'reason' | 'devices'>;

function instancesIn(flag: string, text: string): number[] {
  return text.split(',').flatMap((part) => {
    const [, first, last = first] = /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(part) ?? [];
    const [from, to] = [Number(first), Number(last)];
    if (from <= to && to < limits.deviceInstances)
      return Array.from({ length: to - from + 1 }, (_, at) => from + at);
    throw new Refusal(
      'invalid',
      `${flag}: ${quote(text)} must be numbers of instances below ${limits.deviceInstances}, such as 3, 0,2 or 4-7.`,
    );
  });
}

function devicesOf({ gpu = [], device = [] }: MaintenanceOptions): Window['devices'] {
  const named = device.map((text): [string, number[]] => {
    const [, name, numbers] = /^([^=[]+)[=[]([^\]]*)\]?$/.exec(text.trim()) ?? [];
    if (name === undefined) throw new Refusal('invalid', `--device: ${quote(text)} must be like fpga=0,1.`);
    return [name.trim(), instancesIn('--device', numbers!)];
  });
  const devices = new Map<string, number[]>();
  for (const [name, instances] of [
    ...gpu.map((text): [string, number[]] => ['gpu', instancesIn('--gpu', text)]),
    ...named,
  ])
    devices.set(name, [...new Set([...(devices.get(name) ?? []), ...instances])]);
  return devices.size > 0 ? Object.fromEntries(devices) : undefined;
}

/** A day means its start for `--at`, and its end for `--until`. A drain at "now" or "today" starts at once. */
export function windowOf(options: MaintenanceOptions, drain: boolean, nowMs = Date.now()): Window {
  const start =
    options.at === undefined ? undefined : readTime('--at', options.at, { nowMs, direction: 'future' });
  const isNow = drain && start && start.startMs <= nowMs && nowMs < start.endMs + 1000;
  const atMs = isNow ? undefined : start?.startMs;
  const end =
    options.until === undefined
      ? undefined
      : readTime('--until', options.until, { nowMs, direction: 'future', afterMs: atMs ?? nowMs });
  const [at, until] = [atMs, end?.endMs].map((timeMs) =>
    timeMs === undefined ? undefined : new Date(timeMs).toISOString(),
  );
  return { at, until, reason: options.reason, devices: devicesOf(options) };
}
