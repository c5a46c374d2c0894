import type { InheritedSettings, Percent, PreemptionRules } from '#contracts';
import { limits } from '#contracts/wire';
import { decimal, decimalWithin, digits, flag, trueOrElse, wholeNumber } from '../forms';
import type { Form } from '../properties';
import { asPercent } from './queue-limits';
import { type FairContext, type Section, fairPrefix } from './section';

const switchName = `${fairPrefix}preemption`;

/** People write Java's largest number for never. */
const timeout: Form<number | 'none'> = {
  expected: 'a whole number of seconds, in digits alone',
  parse: (text) => {
    const seconds = digits(0, 2 ** 63).parse(text);
    return seconds !== undefined && seconds > limits.durationSeconds ? 'none' : seconds;
  },
};

const threshold: Form<Percent> = {
  expected: 'a fraction from 0 to 1',
  parse: (text) => {
    const fraction = decimalWithin(text, -Infinity, Infinity);
    return fraction === undefined ? undefined : asPercent(Math.max(0, Math.min(fraction, 1)));
  },
};

function readTimeout(section: Section, name: string): number | 'none' | undefined {
  const seconds = section.read(timeout, name);
  if (typeof seconds === 'number' && !section.context.properties.has(switchName))
    section.warn(section.last(name), `<${name}> has no effect until ${switchName} is true.`);
  return seconds;
}

/** A child cannot allow what a queue above it forbids, so only `false` is carried over. */
export function readQueuePreemption(queue: Section): InheritedSettings {
  return {
    minShareTimeout: readTimeout(queue, 'minSharePreemptionTimeout'),
    fairShareTimeout: readTimeout(queue, 'fairSharePreemptionTimeout'),
    fairShareThreshold: queue.read(threshold, 'fairSharePreemptionThreshold'),
    preemptable: queue.read(trueOrElse, 'allowPreemptionFrom') === false ? false : undefined,
  };
}

/** The file's defaults hold for root, unless it has its own. */
export function readRootPreemption(file: Section, root: InheritedSettings): InheritedSettings {
  const older = readTimeout(file, 'fairSharePreemptionTimeout');
  const minShare = readTimeout(file, 'defaultMinSharePreemptionTimeout');
  const fairShare = readTimeout(file, 'defaultFairSharePreemptionTimeout') ?? older;
  const part = file.read(threshold, 'defaultFairSharePreemptionThreshold');
  return {
    minShareTimeout: root.minShareTimeout ?? minShare,
    fairShareTimeout: root.fairShareTimeout ?? fairShare,
    fairShareThreshold: root.fairShareThreshold ?? part,
  };
}

export function readSitePreemption({ properties }: FairContext): Partial<PreemptionRules> {
  const wait = wholeNumber(0, limits.durationSeconds * 1000);
  return {
    enabled: properties.read(switchName, flag) ?? false,
    entitlement: 'fair-share',
    utilization: asPercent(
      properties.read(`${switchName}.cluster-utilization-threshold`, decimal(0, 1)) ?? 0.8,
    ),
    grace: (properties.read(`${fairPrefix}waitTimeBeforeKill`, wait) ?? 15_000) / 1000,
  };
}
