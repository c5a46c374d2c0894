import type { Usage } from '#contracts';
import { formatSums } from '#core/resources/amounts/format-amounts';
import { durationText, listed } from './wording';

const sumOf = (values: number[]): number => values.reduce((sum, value) => sum + value, 0);

function peakOf(values: number[], what: string): string {
  const memory = Math.ceil(Math.max(...values));
  return memory > 0 ? `a peak of ${formatSums({ memory })} of ${what}` : `no ${what}`;
}

/** What containers used, as a sentence after a space. Only some of the `count` may have been measured. */
export function describeUsage(usages: Usage[], count: number): string {
  if (usages.length === 0) return '';
  const known = (field: keyof Usage): number[] => usages.flatMap((usage) => usage[field] ?? []);
  const [busy, gpuMemory] = [known('gpuUtilization'), known('peakGpuMemory')];
  const parts = [
    `${durationText(sumOf(known('cpuSeconds')) * 1000)} of CPU time${usages.length > 1 ? ' in all' : ''}`,
    peakOf(known('peakMemory'), 'memory'),
    busy.length > 0 ? `${Math.round(sumOf(busy) / busy.length)}% of the GPUs' time` : [],
    gpuMemory.length > 0 ? peakOf(gpuMemory, 'GPU memory') : [],
  ];
  const who = count === 1 ? 'It' : usages.length === count ? 'They' : `${usages.length} of them`;
  return ` ${who} used ${listed(parts.flat())}.`;
}
