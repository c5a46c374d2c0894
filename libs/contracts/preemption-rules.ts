import type { Percent } from './queue-configuration';

/** Part of the stored configuration. Durations are seconds. */
export interface PreemptionRules {
  /** Room is cleared for a reservation even when this is off. */
  enabled: boolean;
  /** Log what would be taken, and take nothing. */
  observeOnly: boolean;
  /** From a warning to the kill. */
  grace: number;
  /** Between the planner's rounds. */
  interval: number;
  /** A container that has run for less is left alone. */
  minRuntime: number;
  /** What may be won back: a queue's guarantee, or, after their timeouts, its `min` and its apps' fair shares. */
  entitlement: 'guarantee' | 'fair-share';
  /** Nothing is taken from a partition that is used up to this part at most. */
  utilization: Percent;
  /** The most of a partition that is under warning at once. A round's first ask may pass it. */
  perRound: Percent;
  /** The part of a queue's excess that is under warning at once. A round's first ask may pass it. */
  pace: Percent;
  /** A queue gives nothing up until it is this much above its guarantee. */
  deadZone: Percent;
  /** A queue stops giving up once its excess is gone in any kind, and not only in all. */
  conservative: boolean;
  /** Borrowers also make way when a partition has room enough in all, but no node has it. */
  defragment: boolean;
  /** If not zero, what queues borrow is evened out as well, with this grace. */
  balanceGrace: number;
  /** If not zero, an ask within its guarantee that has waited this long takes from queues of lower `priority`. */
  queuePriorityWait: number;
  /** Inside a leaf: whether a user's limit outweighs another's priority, or the other way round. */
  withinQueue: 'off' | 'user-limit' | 'priority';
  /** How much of its guarantee a leaf must use for that. */
  withinQueueFrom: Percent;
  /** The most of its guarantee that is under warning for that. A round's first ask may pass it. */
  withinQueuePerRound: Percent;
}

export const builtInPreemption: PreemptionRules = {
  enabled: true,
  observeOnly: false,
  grace: 15,
  interval: 0.25,
  minRuntime: 0,
  entitlement: 'guarantee',
  utilization: { percent: 0 },
  perRound: { percent: 100 },
  pace: { percent: 100 },
  deadZone: { percent: 0 },
  conservative: false,
  defragment: true,
  balanceGrace: 0,
  queuePriorityWait: 0,
  withinQueue: 'off',
  withinQueueFrom: { percent: 0 },
  withinQueuePerRound: { percent: 100 },
};
