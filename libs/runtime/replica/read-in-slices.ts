import type { Cluster } from '#core/cluster/cluster';
import type { Replica } from './replica';

/**
 * Reads again and again until `slice` gives a result, so that commits are made in between. Each slice sees a committed
 * state, and the result must follow from the last of them alone.
 */
export async function readInSlices<Result extends object>(
  replica: Replica,
  user: string,
  slice: (state: Cluster) => Result | undefined,
): Promise<Result> {
  for (;;) {
    const result = await replica.read(slice, { user });
    if (result) return result;
  }
}
