import type { AppOrder, Percent, UserLimit } from '#contracts';
import type { QueueDraft } from '../../draft';
import * as forms from '../forms';
import type { Form } from '../properties';
import type { QueueProperties } from './queue-properties';

/** What a leaf falls back to. In YARN that is a scheduler-wide property, and never its parent's. */
export interface LeafDefaults {
  minimumPercent: number;
  /** -1 is none. */
  factor: number;
  masterFraction: number;
}

export const yarnDefaults: LeafDefaults = { minimumPercent: 100, factor: 1, masterFraction: 0.1 };

export const [minimumKey, factorKey, masterKey] = [
  'minimum-user-limit-percent',
  'user-limit-factor',
  'maximum-am-resource-percent',
];

/** YARN reads these on a leaf alone. */
const leafKeys = [
  minimumKey,
  factorKey,
  masterKey,
  'maximum-applications',
  'default-application-priority',
  'acl_application_max_priority',
];

const factor: Form<number> = forms.notBlank({
  expected: 'a number from 0 up, or -1 for no limit',
  parse: (text) => forms.decimalWithin(text, -1, -1) ?? forms.decimalWithin(text, 0, 2 ** 31),
});

const fraction: Form<number> = forms.notBlank({
  expected: 'a fraction from 0 to 1, such as 0.25 for 25%',
  parse: (text) => forms.decimalWithin(text, -Infinity, Infinity),
});

const order = forms.strictInYarn(
  forms.choice<AppOrder>('fifo or fair, as this queue is a leaf', {
    fifo: 'fifo',
    FifoOrderingPolicy: 'fifo',
    'fifo-with-partitions': 'fifo',
    'fifo-for-pending-apps': 'fifo',
    fair: 'fair-memory',
    FairOrderingPolicy: 'fair-memory',
  }),
  /^\s*(fair|fifo[a-z-]*|org\.apache\.[a-z.]+\.F\w+Policy)\s*$/,
  'write fifo or fair, in lower case',
);

export function readMasterFraction(queue: QueueProperties, key: string): number | undefined {
  const written = queue.read(key, fraction);
  if (written === undefined) return undefined;
  if (written < 0)
    queue.warn(key, `${key} is negative, so as in YARN one app runs at a time; write 1 for no limit.`);
  if (written > 1)
    queue.warn(
      key,
      `${key} is a fraction, so ${written} sets no limit; write ${written / 100} for ${written}%.`,
    );
  return Math.max(written, 0);
}

export function percentOfFraction(value: number): Percent {
  // 0.07 * 100 is not quite 7.
  return { percent: Number((Math.min(value, 1) * 100).toPrecision(12)) };
}

export function readLeafDefaults(queue: QueueProperties, standard: LeafDefaults): LeafDefaults {
  return {
    minimumPercent: queue.read(minimumKey, forms.decimal(0, 100)) ?? standard.minimumPercent,
    factor: queue.read(factorKey, factor) ?? standard.factor,
    masterFraction: readMasterFraction(queue, masterKey) ?? standard.masterFraction,
  };
}

/** The user and master limits, without those that `above` gives already. */
export function limitSettings(own: LeafDefaults, above?: LeafDefaults): QueueDraft['settings'] {
  const userLimit: UserLimit = {
    minimum: { percent: own.minimumPercent },
    ...(own.factor >= 0 && { factor: own.factor }),
  };
  const masterLimit = own.masterFraction > 1 ? 'none' : percentOfFraction(own.masterFraction);
  return {
    ...((own.minimumPercent !== above?.minimumPercent || own.factor !== above.factor) && { userLimit }),
    ...(own.masterFraction !== above?.masterFraction && { masterLimit }),
  };
}

export function readAppOrder(leaf: QueueProperties): QueueDraft['settings'] {
  const fair = leaf.read('ordering-policy', order) === 'fair-memory';
  const bySize = leaf.read('ordering-policy.fair.enable-size-based-weight', forms.flag);
  return fair ? { order: 'fair-memory', ...(bySize && { sizeBasedWeight: true }) } : {};
}

export function warnOfLeafKeys(parent: QueueProperties): void {
  const written = leafKeys.filter((key) => (parent.ignore(key)?.value.trim() ?? '*') !== '*');
  const master = parent.ignore(masterKey)?.value;
  if (master !== undefined && !/\$\{|NaN/.test(master) && fraction.parse(master.trim()) === undefined)
    parent.warn(masterKey, `${masterKey} is no number; YARN would refuse that, so remove it.`);
  if (written[0])
    parent.warn(
      written[0],
      `${written.join(', ')}: no effect on a parent, and not inherited in YARN; set on the leaves.`,
    );
}
