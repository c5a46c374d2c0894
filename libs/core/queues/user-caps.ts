import type { Amounts } from '#contracts';

/**
 * One resource of one queue's `userMax`. All the queues under it share this very object, so a leaf's work counts
 * toward a cap if its `userCaps` include it.
 */
export interface UserCap {
  /** The queue that states it. */
  path: string;
  resource: string;
  amount: number;
}

/**
 * A queue's own caps, and then those above that still hold. A smaller amount adds to a cap above, and a larger one takes
 * the queue out of it.
 */
export function userCapsOf(
  path: string,
  userMax: Amounts | undefined,
  above: readonly UserCap[] = [],
): readonly UserCap[] {
  if (!userMax) return above;
  const own = Object.entries(userMax).map(([resource, amount]) => ({ path, resource, amount }));
  const isLifted = (cap: UserCap): boolean =>
    own.some(({ resource, amount }) => resource === cap.resource && amount > cap.amount);
  return [...own, ...above.filter((cap) => !isLifted(cap))];
}

/** The nearest cap of each resource, which is also the least. Undefined if there is none. */
export function userMaxOf(caps: readonly UserCap[]): Amounts | undefined {
  if (caps.length === 0) return undefined;
  return Object.fromEntries(caps.toReversed().map(({ resource, amount }) => [resource, amount]));
}
