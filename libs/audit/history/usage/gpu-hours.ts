import type { GpuTime, UsageRow } from '#contracts';

/** Divides the GPU-hours that were held by what is known of them. `seconds` are GPU-seconds. */
export function gpuHoursOf(held: number | undefined, seconds: GpuTime | undefined): UsageRow['gpuHours'] {
  if (!held) return undefined;
  const measured = Math.min(held, (seconds?.measured ?? 0) / 3600);
  const used = Math.min(measured, (seconds?.used ?? 0) / 3600);
  return { held, used, unused: measured - used, unmeasured: held - measured };
}
