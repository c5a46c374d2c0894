export interface Claim {
  weight: number;
  min: number;
  max: number;
}

/** Keeps a product that is whole from being rounded down by the noise of doubles. */
const nudge = 1 + 1e-12;

function shareAt({ weight, min, max }: Claim, ratio: number): number {
  return Math.min(max, Math.max(min, Math.floor(weight * ratio * nudge)));
}

/** The ratio at which the claims, not rounded, add up to the target. */
function ratioFor(target: number, claims: Claim[]): number {
  const bends = claims
    .flatMap(({ weight, min, max }) => [
      { ratio: Math.min(min, max) / weight, slope: weight },
      { ratio: max / weight, slope: -weight },
    ])
    .sort((a, b) => a.ratio - b.ratio || b.slope - a.slope);
  let [ratio, slope] = [0, 0];
  let sum = claims.reduce((before, claim) => before + shareAt(claim, 0), 0);
  for (const bend of bends) {
    if (sum >= target) break;
    const next = sum + slope * (bend.ratio - ratio);
    if (next >= target) return ratio + (target - sum) / slope;
    [sum, ratio, slope] = [next, bend.ratio, slope + bend.slope];
  }
  return ratio;
}

/** The least ratio at which the claims, each rounded down, reach the target. */
function wholeRatioFor(target: number, claims: Claim[]): number {
  const reaches = (ratio: number): boolean =>
    claims.reduce((sum, claim) => sum + shareAt(claim, ratio), 0) >= target;
  let low = ratioFor(target, claims) / nudge ** 2;
  if (reaches(low)) return low;
  // Rounding costs each claim less than one unit, so one more for each is enough. Halving that gap ends with
  // the bits of a double, whatever the weights are.
  let high = ratioFor(target + claims.length, claims);
  for (let step = 0; step < 64 && high > low * (1 + 1e-14); step++) {
    const middle = low > 0 ? Math.sqrt(low) * Math.sqrt(high) : high / 2;
    if (reaches(middle)) high = middle;
    else low = middle;
  }
  return high * nudge;
}

/**
 * Splits whole units by weight, within each claim's minimum and maximum. A claim without weight gets its
 * minimum. Minima are never scaled down and ties round up together, so the sum may pass the total.
 */
export function split(total: number, claims: Claim[]): number[] {
  const weighted = claims.filter(({ weight }) => weight > 0);
  const fixed = claims.reduce((sum, claim) => sum + (claim.weight > 0 ? 0 : shareAt(claim, 0)), 0);
  const most = weighted.reduce((sum, { max }) => sum + max, 0);
  const ratio = wholeRatioFor(Math.min(most, Math.max(0, total - fixed)), weighted);
  return claims.map((claim) => shareAt(claim, ratio));
}
