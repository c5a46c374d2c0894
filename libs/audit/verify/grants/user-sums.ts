import type { Configuration } from '#contracts';
import { queuesDownTo } from '../arithmetic/queue-rules';
import type { ResourceSums } from '../arithmetic/resource-sums';
import { type AuditedApp, add } from './entries';

/** The amounts that the queues from the root down to a leaf state as their `userMax`. */
function statedAbove(config: Configuration, leaf: string): { path: string; amounts: Map<string, number> }[] {
  return queuesDownTo(config, leaf).flatMap(({ path, rules: { userMax } }) =>
    userMax ? { path, amounts: new Map(Object.entries(userMax)) } : [],
  );
}

/** The `userMax` of each queue that holds in a leaf, by resource: not one that a queue further down states more of. */
export function userMaximaIn(config: Configuration, leaf: string): Map<string, Map<string, number>> {
  const maxima = new Map<string, Map<string, number>>();
  for (const { path, amounts } of statedAbove(config, leaf)) {
    for (const [name, amount] of amounts) {
      const kept = [...(maxima.get(name) ?? [])].filter(([, above]) => above >= amount);
      maxima.set(name, new Map([...kept, [path, amount]]));
    }
  }
  return maxima;
}

/** What each user runs in each leaf, in all partitions together. */
export class UserSums {
  private readonly byUser = new Map<string, Map<string, ResourceSums>>();

  count({ user, queues }: AuditedApp, across: ResourceSums, sign: 1 | -1): void {
    const leaf = queues.at(-1)!;
    let leaves = this.byUser.get(user);
    if (!leaves) this.byUser.set(user, (leaves = new Map<string, ResourceSums>()));
    let used = leaves.get(leaf);
    if (!used) leaves.set(leaf, (used = new Map<string, number>()));
    add(used, across, sign);
    if (sign > 0 || [...used.values()].some((amount) => amount !== 0)) return;
    leaves.delete(leaf);
    if (leaves.size === 0) this.byUser.delete(user);
  }

  of(user: string): [leaf: string, used: ResourceSums][] {
    return [...(this.byUser.get(user) ?? [])];
  }
}
