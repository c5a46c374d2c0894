import type { Share } from '#lib/contracts';
import type { Findings } from './findings';
import type { Place } from './source';

/** In percentage points. It is YARN's, and lets three queues have 33.33% each. */
const tolerance = 0.05;

function rounded(percent: number): number {
  // Binary fractions leave noise: 33.4 + 33.3 + 33.3 is not quite 100.
  return Math.round(percent * 1e9) / 1e9;
}

export function sumOfPercents(shares: Share[]): number {
  return rounded(shares.reduce((sum, share) => sum + ('percent' in share ? share.percent : 0), 0));
}

/** Whether two percents are equal within the tolerance. */
export function isAbout(percent: number, target: number): boolean {
  return rounded(Math.abs(percent - target)) <= tolerance;
}

/** Percents are served first, and weights split the rest. */
export function checkSiblingShares(
  shares: Share[],
  path: string,
  place: Place | undefined,
  findings: Findings,
): void {
  const sum = sumOfPercents(shares);
  const weighted = shares.some((share) => 'weight' in share && share.weight > 0);
  const start = `queue ${path}: the capacities of its children add up to ${sum}%`;
  if (isAbout(sum, 100)) {
    if (!weighted) return;
    findings.warn(place, `${start}, which guarantees nothing to those with a weight. They can only borrow.`);
  } else if (sum > 100) {
    findings.problem(place, `${start}; lower them to 100% in all, or use weights.`);
  } else if (!weighted) {
    findings.warn(
      place,
      `${start}, so ${rounded(100 - sum)}% is guaranteed to none. They can still borrow it.`,
    );
  }
}
