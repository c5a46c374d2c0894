import type { Amounts, WrittenAmounts } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { QueueSettings } from '#core/queues/tree';
import { amountOf, devicesIn, formatKey, parseKey } from '#core/resources/amounts/keys';
import { readAsk } from '#core/resources/amounts/read-amounts';
import { readKey } from '#core/resources/amounts/read-key';
import { roundAsk } from '#core/resources/amounts/round-ask';
import { thousandths, toThousandths } from '#core/resources/amounts/unit-system';
import { cardKindsOf, withImplied } from '#core/resources/cards';
import { Kinds } from '#core/resources/kinds';
import { compileShape } from '#core/resources/shape';
import { unitsAt } from '#core/resources/vector';

/** The ask in canonical form, and then its zeros, by which a task declines a default. */
export function readStated(written: WrittenAmounts, devices: readonly string[], field: string): Amounts {
  const stated = readAsk(written, devices, field);
  const keys = Object.keys(written).map((key) => formatKey(readKey(key, devices, field)));
  for (const key of keys.sort()) stated[key] = amountOf(stated, key) ?? 0;
  return stated;
}

/**
 * The thousandths of a GPU that an ask takes at least. GPU memory counts as its part of the largest card, or as a
 * whole one while no card is known.
 */
function gpuUnitsOf(state: Cluster, leaf: QueueSettings, ask: Amounts): number {
  const rounded = roundAsk(ask, { ...state.config.allocation, maximum: leaf.maxAllocation });
  const devices = devicesIn(rounded, state.config.devices);
  if (!devices.includes('gpu')) return 0;
  const kinds = new Kinds(state.kinds.list);
  const { vector } = withImplied(compileShape(rounded, devices, kinds), state.cardCount.sizes(), kinds);
  return unitsAt(vector, cardKindsOf('gpu', kinds).share) || thousandths;
}

/** Memory and vcores round down, so that the shares of one GPU together get no more than the whole one would. */
function scaled(key: string, perGpu: number, gpuUnits: number): number {
  if (key === 'vcores')
    return Math.max(1, Math.floor((toThousandths(perGpu) * gpuUnits) / thousandths)) / thousandths;
  const amount = (perGpu * gpuUnits) / thousandths;
  return key === 'memory' ? Math.max(1, Math.floor(amount)) : Math.ceil(amount);
}

/**
 * An ask with each resource that it leaves out taken from `defaultPerGpu`, or else `defaultResources`, or else the
 * task's own fallback. A device with all its keys is one resource. A default never passes the maximum allocation.
 */
export function withDefaults(
  state: Cluster,
  leaf: QueueSettings,
  stated: Amounts,
  fallback: Amounts = {},
): Amounts {
  const ask = { ...stated };
  const nameOf = (key: string): string => parseKey(key).name;
  const fill = (defaults: Amounts, given: Amounts): void => {
    const named = new Set(Object.keys(given).map(nameOf));
    for (const [key, amount] of Object.entries(defaults))
      if (!named.has(nameOf(key))) ask[key] = Math.min(amount, amountOf(leaf.maxAllocation, key) ?? Infinity);
  };
  fill(leaf.defaultResources ?? {}, stated);
  fill(fallback, ask);
  const gpuUnits = leaf.defaultPerGpu ? gpuUnitsOf(state, leaf, ask) : 0;
  if (gpuUnits === 0) return ask;
  const perGpu = Object.entries(leaf.defaultPerGpu!);
  fill(Object.fromEntries(perGpu.map(([key, amount]) => [key, scaled(key, amount, gpuUnits)])), stated);
  return ask;
}
