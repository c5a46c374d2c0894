import type { Amounts, TaskRecord } from '#contracts';
import type { TaskTerms } from './task-terms';

/** A device with all its keys is one resource. The dots in a name with a slash mean nothing. */
const nameOf = (key: string): string => (key.includes('/') ? key : key.split(/[.[]/)[0]!);

/** In thousandths. NaN if the ask has GPU memory, whose part of a GPU depends on the cards. */
function gpuUnitsIn(resources: Amounts): number {
  const ofGpus = Object.entries(resources).filter(([key]) => nameOf(key) === 'gpu');
  return ofGpus.reduce((sum, [key, share]) => sum + (key.includes('.') ? NaN : Math.round(share * 1000)), 0);
}

function scaled(key: string, perGpu: number, gpuUnits: number): number {
  if (key === 'memory') return Math.max(1, Math.floor((perGpu * gpuUnits) / 1000));
  if (key !== 'vcores') return Math.ceil((perGpu * gpuUnits) / 1000);
  return Math.max(1, Math.floor((Math.round(perGpu * 1000) * gpuUnits) / 1000)) / 1000;
}

/** Before rounding, a task has what it stated, and for the rest its queue's defaults or else its own fallback. */
export function defaultSizeBreach(terms: TaskTerms, task: TaskRecord): string | undefined {
  const { defaultResources, defaultPerGpu, maxAllocation } = terms;
  if (!task.stated && defaultResources.size + defaultPerGpu.size === 0) return undefined;
  const asked = new Map(Object.entries(task.asked ?? task.resources));
  const due = task.stated ? new Map(Object.entries(task.stated)) : new Map(asked);
  const gpuUnits = gpuUnitsIn(task.resources);
  const perGpu = [...(gpuUnits === 0 ? [] : defaultPerGpu)].map(
    ([key, amount]) => [key, scaled(key, amount, gpuUnits)] as const,
  );
  for (const defaults of [perGpu, defaultResources, Object.entries(task.fallbackResources ?? {})]) {
    const named = new Set([...due.keys()].map(nameOf));
    for (const [key, amount] of defaults)
      if (!named.has(nameOf(key))) due.set(key, Math.min(amount, maxAllocation.get(key) ?? Infinity));
  }
  for (const key of new Set([...due.keys(), ...asked.keys()])) {
    const [amount, dueAmount] = [asked.get(key) ?? 0, due.get(key) ?? 0];
    if (amount !== dueAmount && !Number.isNaN(dueAmount))
      return `what it stated and the defaults give it ${dueAmount} of ${key}, not ${amount}`;
  }
  return undefined;
}
