import type { Share } from '#lib/contracts';
import { isAbout, sumOfPercents } from '../sibling-shares';

/**
 * What YARN's legacy queue mode has against these children, if anything. A sum above 100 is left to the
 * check that every configuration gets.
 */
export function legacySharesProblem(
  parent: Share,
  children: Share[],
  allowZeroSum: boolean,
): string | undefined {
  const sum = sumOfPercents(children);
  if (children.some((share) => 'weight' in share)) {
    // A child at 0 has no mode of its own.
    return sum > 0
      ? 'its children mix percents and weights; use one form, or set yarn.scheduler.capacity.legacy-queue-mode.enabled to false.'
      : undefined;
  }

  const parentPercent = 'percent' in parent ? parent.percent : undefined;
  const parentHasNone = parentPercent !== undefined && isAbout(parentPercent, 0);
  if (isAbout(sum, 100)) {
    return parentHasNone && !allowZeroSum
      ? 'has a capacity of 0, yet its children share 100; give it a capacity, or set its allow-zero-capacity-sum to true.'
      : undefined;
  }
  const mayBeZero = parentPercent === undefined || parentHasNone || allowZeroSum;
  if (sum > 100 || (isAbout(sum, 0) && mayBeZero)) return undefined;
  return `the capacities of its children add up to ${sum}%; make them add up to 100, or use weights such as 2w.`;
}
