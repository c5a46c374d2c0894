import { decimal, decimalWithin, flag, wholeNumber } from '../forms';
import type { Form } from '../properties';
import { type Reading, type Section, fairPrefix } from './section';

/** What a queue says, or the file for all queues. What is unset is inherited. Times are seconds. */
export interface QueuePreemption {
  minShareTimeout?: number;
  fairShareTimeout?: number;
  fairShareThreshold?: number;
  allowedFrom?: boolean;
}

export interface SitePreemption {
  enabled: boolean;
  utilizationThreshold: number;
  waitBeforeKillMs: number;
  waitBeforeNextCheckMs: number;
}

const noEffect = 'has no effect, as this version does not preempt.';

/** People write Java's largest number for never. */
const duration = wholeNumber(0, 2 ** 63);

const threshold: Form<number> = {
  expected: 'a fraction from 0 to 1',
  parse: (text) => {
    const fraction = decimalWithin(text, -Number.MAX_VALUE, Number.MAX_VALUE);
    return fraction === undefined ? undefined : Math.max(0, Math.min(fraction, 1));
  },
};

function readElement<Value>(section: Section, form: Form<Value>, name: string): Value | undefined {
  const value = section.read(form, name);
  if (value !== undefined) section.warn(section.last(name), `<${name}> ${noEffect}`);
  return value;
}

export function readQueuePreemption(queue: Section): QueuePreemption {
  return {
    minShareTimeout: readElement(queue, duration, 'minSharePreemptionTimeout'),
    fairShareTimeout: readElement(queue, duration, 'fairSharePreemptionTimeout'),
    fairShareThreshold: readElement(queue, threshold, 'fairSharePreemptionThreshold'),
    allowedFrom: readElement(queue, flag, 'allowPreemptionFrom'),
  };
}

export function readDefaultPreemption(file: Section): QueuePreemption {
  const older = readElement(file, duration, 'fairSharePreemptionTimeout');
  return {
    minShareTimeout: readElement(file, duration, 'defaultMinSharePreemptionTimeout'),
    fairShareTimeout: readElement(file, duration, 'defaultFairSharePreemptionTimeout') ?? older,
    fairShareThreshold: readElement(file, threshold, 'defaultFairSharePreemptionThreshold') ?? 0.5,
  };
}

export function readSitePreemption({ properties, findings }: Reading): SitePreemption {
  const read = <Value>(key: string, form: Form<Value>, standard: Value): Value => {
    const name = fairPrefix + key;
    const value = properties.read(name, form) ?? standard;
    if (value !== standard) findings.warn(properties.placeOf(name), `${name} ${noEffect}`);
    return value;
  };
  return {
    enabled: read('preemption', flag, false),
    utilizationThreshold: read('preemption.cluster-utilization-threshold', decimal(0, 1), 0.8),
    waitBeforeKillMs: read('waitTimeBeforeKill', duration, 15_000),
    waitBeforeNextCheckMs: read('waitTimeBeforeNextStarvationCheck', duration, 10_000),
  };
}
