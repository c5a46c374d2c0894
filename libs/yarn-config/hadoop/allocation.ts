import { type Amounts, builtInConfiguration } from '#lib/contracts';
import { limits } from '#lib/wire';
import type { Draft, DraftSettings } from '../draft';
import { wholeNumber } from './forms';
import { type Form, type Properties, capacityPrefix } from './properties';

const calculator: Form<'all' | 'memory'> = {
  expected:
    'DefaultResourceCalculator or DominantResourceCalculator, of org.apache.hadoop.yarn.util.resource',
  parse: (text) => {
    if (/(^|\.)DefaultResourceCalculator$/i.test(text)) return 'memory';
    return /(^|\.)DominantResourceCalculator$/i.test(text) ? 'all' : undefined;
  },
};

const kinds = [
  { kind: 'memory', suffix: 'mb', minimum: 1024, maximum: 8192, most: limits.amountUnits },
  { kind: 'vcores', suffix: 'vcores', minimum: 1, maximum: 4, most: Math.floor(limits.amountUnits / 1000) },
];

function readBound(bound: 'minimum' | 'maximum', properties: Properties, places: Draft['places']): Amounts {
  const amounts: Amounts = {};
  for (const { kind, suffix, most, [bound]: standard } of kinds) {
    const name = `yarn.scheduler.${bound}-allocation-${suffix}`;
    amounts[kind] = properties.read(name, wholeNumber(1, most)) ?? standard;
    const place = properties.placeOf(name);
    if (place) places.set(`allocation.${bound}.${kind}`, place);
  }
  return amounts;
}

/** Which resources count, and how asks are rounded and bounded. */
export function readAllocation(properties: Properties, places: Draft['places']): DraftSettings {
  const counted = properties.read(`${capacityPrefix}resource-calculator`, calculator) ?? 'memory';
  const minimum = readBound('minimum', properties, places);
  const maximum = readBound('maximum', properties, places);
  // Where vcores are not counted, nothing is gained by rounding them.
  const { memory: _memory, ...unrounded } = builtInConfiguration.allocation.increment;
  const increment = counted === 'all' ? minimum : { ...minimum, ...unrounded };
  return { counted, allocation: { minimum, increment, maximum } };
}
