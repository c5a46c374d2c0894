export interface WeightedShare {
  weight: number;
  min: number;
  max: number;
}

/** Keeps a product that is whole from being rounded down by the noise of doubles. */
const roundingSlack = 1 + 1e-12;

function shareAt({ weight, min, max }: WeightedShare, ratio: number): number {
  return Math.min(max, Math.max(min, Math.floor(weight * ratio * roundingSlack)));
}

/**
 * The amount per unit of weight at which the unrounded shares add up to the target. The sum is linear between the
 * ratios at which a share meets a bound. It is computed afresh at each, since a running slope would lose tiny
 * weights beside huge ones.
 */
function ratioFor(target: number, shares: WeightedShare[]): number {
  const sumAt = (ratio: number): number => {
    let sum = 0;
    for (const { weight, min, max } of shares)
      sum += ratio >= max / weight ? max : Math.min(max, Math.max(min, weight * ratio));
    return sum;
  };
  if (sumAt(0) >= target) return 0;
  const breakpoints = new Float64Array(2 * shares.length + 1);
  shares.forEach(({ weight, min, max }, place) => {
    breakpoints[2 * place + 1] = Math.min(min, max) / weight;
    breakpoints[2 * place + 2] = max / weight;
  });
  breakpoints.sort();
  let [low, high] = [0, breakpoints.length - 1];
  if (sumAt(breakpoints[high]!) < target) return breakpoints[high]!;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (sumAt(breakpoints[middle]!) >= target) high = middle;
    else low = middle;
  }
  const [from, to] = [breakpoints[low]!, breakpoints[high]!];
  return from + ((to - from) * (target - sumAt(from))) / (sumAt(to) - sumAt(from));
}

/** The least ratio at which the shares, each rounded down, reach the target. */
function wholeRatioFor(target: number, shares: WeightedShare[]): number {
  const reaches = (ratio: number): boolean =>
    shares.reduce((sum, share) => sum + shareAt(share, ratio), 0) >= target;
  let low = ratioFor(target, shares) / roundingSlack ** 2;
  if (reaches(low)) return low;
  // Rounding costs each share less than one unit, so one more for each is an upper bound. The bisection is limited
  // by a double's precision, whatever the weights are.
  let high = ratioFor(target + shares.length, shares);
  for (let step = 0; step < 64 && high > low * (1 + 1e-14); step++) {
    const middle = low > 0 ? Math.sqrt(low) * Math.sqrt(high) : high / 2;
    if (reaches(middle)) high = middle;
    else low = middle;
  }
  return high * roundingSlack;
}

/**
 * Splits whole units by weight, within each share's minimum and maximum. A share of weight 0 gets its minimum.
 * Minima are never scaled down and ties round up together, so the sum may pass the total.
 */
export function split(total: number, shares: WeightedShare[]): number[] {
  const weighted = shares.filter(({ weight }) => weight > 0);
  const fixed = shares.reduce((sum, share) => sum + (share.weight > 0 ? 0 : shareAt(share, 0)), 0);
  const sumOfMaxima = weighted.reduce((sum, { max }) => sum + max, 0);
  const ratio = wholeRatioFor(Math.min(sumOfMaxima, Math.max(0, total - fixed)), weighted);
  return shares.map((share) => shareAt(share, ratio));
}
