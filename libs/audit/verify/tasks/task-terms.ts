import type { Configuration } from '#contracts';
import { queuesDownTo, settingOf } from '../arithmetic/queue-rules';

/** What one leaf gives its tasks, and allows them. A time that is not limited is infinite. */
export interface TaskTerms {
  maxRuntime: number;
  defaultRuntime: number;
  maxAllocation: Map<string, number>;
  defaultResources: Map<string, number>;
  defaultPerGpu: Map<string, number>;
}

export function taskTermsOf(config: Configuration, leaf: string): TaskTerms {
  const levels = queuesDownTo(config, leaf);
  const listed = (key: 'maxAllocation' | 'defaultResources' | 'defaultPerGpu'): [string, number][] =>
    levels.flatMap(({ rules }) => Object.entries(rules[key] ?? {}));
  const withoutZeros = (entries: [string, number][]): Map<string, number> =>
    new Map([...new Map(entries)].filter(([, amount]) => amount > 0));
  const maxRuntime = settingOf(levels, 'maxRuntime') || Infinity;
  return {
    maxRuntime,
    defaultRuntime: Math.min(settingOf(levels, 'defaultRuntime') || Infinity, maxRuntime),
    maxAllocation: new Map([...Object.entries(config.allocation.maximum), ...listed('maxAllocation')]),
    defaultResources: withoutZeros(listed('defaultResources')),
    defaultPerGpu: withoutZeros(listed('defaultPerGpu')),
  };
}
