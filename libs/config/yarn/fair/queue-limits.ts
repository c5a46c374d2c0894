import type { Amounts, Percent, QueueTemplate } from '#contracts';
import { limits, quote } from '#contracts/wire';
import { amountOf } from '#core/resources/amounts/keys';
import { decimalWithin, digits } from '../forms';
import type { Form } from '../properties';
import { maxOf } from '../resource-forms';
import { type Resources, binding, resources } from './resource-forms';
import type { Section } from './section';

export type Maximum = Pick<QueueTemplate, 'max' | 'maxOf'>;

export const appCount = digits(0, limits.priority);

/** Java's largest number stands for no limit. */
export function ifLimited(count: number | undefined): number | undefined {
  return count === limits.priority ? undefined : count;
}

/** A fraction as a percent, without the noise of binary digits. */
export function asPercent(fraction: number): Percent {
  return { percent: Math.round(Math.min(fraction, 1) * 1e9) / 1e7 };
}

export const masterShare: Form<Percent | 'none'> = {
  expected: 'a fraction from 0 to 1, such as 0.5, or -1 for no limit',
  parse: (text) => {
    if (decimalWithin(text, -1, -1)) return 'none';
    const fraction = decimalWithin(text, 0, Infinity);
    return fraction === undefined ? undefined : asPercent(fraction);
  },
};

function readResources(section: Section, name: string): Resources | undefined {
  const written = section.read(resources, name);
  if (!written || 'percent' in written) return written;
  const kinds = Object.keys('amounts' in written ? written.amounts : written.percents);
  for (const kind of kinds.filter((each) => !section.context.site.bounds.types.has(each))) {
    section.warn(
      section.last(name),
      `<${name}> has ${quote(kind)}, which yarn.resource-types does not list; check its spelling, or pass resource-types.xml.`,
    );
  }
  return written;
}

/** Percents are of the whole cluster, whatever the parent may have. */
export function readMaximum(section: Section, name: string): Maximum | undefined {
  const written = readResources(section, name);
  if (!written) return undefined;
  if ('percent' in written) return { max: written, maxOf: 'partition' };
  if ('percents' in written) return { max: { resources: written.percents }, maxOf: 'partition' };
  const amounts = binding(written.amounts);
  return Object.keys(amounts).length > 0 ? { max: { resources: amounts } } : {};
}

function readAmounts(section: Section, name: string): Amounts | undefined {
  const written = readResources(section, name);
  if (!written || 'amounts' in written) return written?.amounts;
  section.warn(
    section.last(name),
    `<${name}> has no effect as a percent; write amounts, such as "4096 mb, 2 vcores".`,
  );
  return undefined;
}

export function readMinimum(section: Section): Amounts | undefined {
  const amounts = readAmounts(section, 'minResources');
  return (
    amounts &&
    Object.fromEntries(Object.entries(amounts).map(([kind, least]) => [kind, Math.min(least, maxOf(kind))]))
  );
}

/** It replaces the parent's as a whole, and the cluster's maximum bounds it. */
export function readMaximumAllocation(section: Section): Amounts | undefined {
  const name = 'maxContainerAllocation';
  const amounts = readAmounts(section, name);
  if (!amounts) return undefined;
  const { maximum } = section.context.site.bounds;
  const within = Object.entries(binding(amounts)).filter(([kind, amount]) => {
    const max = amountOf(maximum, kind) ?? Infinity;
    if (amount > max)
      section.warn(
        section.last(name),
        `<${name}> allows ${kind}=${amount}, but the cluster's maximum allocation of ${max} holds; lower it, or pass the yarn-site.xml that raises the cluster's.`,
      );
    return amount <= max;
  });
  return { ...maximum, ...Object.fromEntries(within) };
}
