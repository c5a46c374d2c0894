import type { Cluster } from '#core/cluster/cluster';
import type { App, Hold, Task, UserAccount } from '#core/cluster/entities';
import { unitsOf } from '#core/resources/kinds';
import type { UserCap } from '#core/queues/user-caps';
import { type ReadonlyVector, sumOf, unitsAt } from '#core/resources/vector';
import { holdSetOf } from '../gangs';

// A hard cap on what one user has in and under a queue, in all partitions together. It holds for each resource that it
// names, whatever the setting `counted` says.

/** A cap that an ask would pass. `used` and `max` are in units of `kind`. */
export interface OverUserMax {
  cap: UserCap;
  kind: number;
  used: number;
  max: number;
}

/** What counts as taken of one account. */
export type Measure = (account: UserAccount, kind: number) => number;

export const byContainers: Measure = ({ used, countedHolds }, kind) =>
  unitsAt(used, kind) - unitsAt(countedHolds, kind);
const withClaims: Measure = (account, kind) => byContainers(account, kind) + unitsAt(account.claimed, kind);
const withHolds: Measure = (account, kind) => byContainers(account, kind) + unitsAt(account.held, kind);

export const capsOf = ({ queue }: App): readonly UserCap[] => queue!.settings.userCaps;

/** What the app's user has of one kind under a cap. */
function usedUnder(
  state: Cluster,
  { owner, user }: App,
  cap: UserCap,
  kind: number,
  measure: Measure,
): number {
  let used = 0;
  for (const { queue } of owner.queueUsers) {
    if (!queue.settings.userCaps.includes(cap)) continue;
    for (const { accounts } of state.partitions.values()) {
      const account = accounts.get(queue)?.users.get(user);
      if (account) used += measure(account, kind);
    }
  }
  return used;
}

/** The first of the caps that `more` would take the app's user past. */
export function overUserMax(
  state: Cluster,
  app: App,
  more: ReadonlyVector,
  measure: Measure,
  caps = capsOf(app),
): OverUserMax | undefined {
  for (const cap of caps) {
    for (let kind = 0; kind < more.length; kind++) {
      if (more[kind]! <= 0 || state.kinds.list[kind]!.name !== cap.resource) continue;
      const [used, max] = [
        usedUnder(state, app, cap, kind, measure),
        unitsOf(state.kinds.list[kind]!, cap.amount),
      ];
      if (used + more[kind]! > max) return { cap, kind, used, max };
    }
  }
  return undefined;
}

/**
 * Whether a task may not start with so much. Room that is claimed for the user's other tasks counts as used, or their
 * victims would have ended in vain. A task with a claim of its own is measured against containers alone.
 */
export function overUserMaxToStart(
  state: Cluster,
  { app, holds }: Task,
  more: ReadonlyVector,
  caps = capsOf(app),
): OverUserMax | undefined {
  if (caps.length === 0) return undefined;
  return overUserMax(state, app, more, holds.some(({ claim }) => claim) ? byContainers : withClaims, caps);
}

/** A user holds no more room than they could use at once. */
export function mayHoldUnderUserMax(state: Cluster, { app }: Task, more: ReadonlyVector): boolean {
  return !overUserMax(state, app, more, withHolds);
}

/** Whether an ordinary hold is more than its user could use, after their claims and older holds. */
export function isHeldPastUserMax(state: Cluster, hold: Hold): boolean {
  const { app } = hold.task;
  if (capsOf(app).length === 0) return false;
  const set = holdSetOf(hold);
  const own = sumOf(set.map(({ shape }) => shape.vector));
  const less =
    (holds: Hold[]): Measure =>
    (account, kind) =>
      holds.reduce(
        (units, one) => units - (one.account === account ? unitsAt(one.shape.vector, kind) : 0),
        withHolds(account, kind),
      );
  // The pass over all holds is needed only once some of the user's must end.
  if (!overUserMax(state, app, own, less(set))) return false;
  const notOlder = [...state.holds.values()].filter(
    ({ seq, claim, task }) => seq >= set[0]!.seq && !claim && task.app.owner === app.owner,
  );
  return overUserMax(state, app, own, less(notOlder)) !== undefined;
}

/** A task's master runs for as long as the task does, so the two must fit together. */
function withItsMaster(task: Task, ask: ReadonlyVector): ReadonlyVector {
  const { master } = task.app;
  if (!master || master === task) return ask;
  return ask.map((units, kind) => units && units + unitsAt(master.shape.vector, kind));
}

/** The cap that an ask would pass even if its user ran nothing else, or nothing but what `measure` counts. */
export function userMaxBelowAsk(
  state: Cluster,
  task: Task,
  ask: ReadonlyVector,
  measure: Measure = () => 0,
): OverUserMax | undefined {
  return overUserMax(state, task.app, withItsMaster(task, ask), measure);
}

/** What the app's user may still take of each kind: Infinity where nothing caps it. */
export function leftUnderUserMax(state: Cluster, app: App, kind: number): number {
  const named = state.kinds.list[kind]!;
  const left = capsOf(app)
    .filter(({ resource }) => resource === named.name)
    .map((cap) => unitsOf(named, cap.amount) - usedUnder(state, app, cap, kind, byContainers));
  return Math.max(0, Math.min(...left));
}
