import type { BudgetReached } from './budget-events';
import type { Amounts } from './fields';
import type { BudgetPeriod } from './queue-configuration';

export interface QueueMetrics {
  /** Apps that waited for their first container at some time in the period. */
  apps: number;
  /** Those that never got one. They count with the wait that they had when they ended, or the period did. */
  unstarted: number;
  meanWaitMs: number;
  p95WaitMs: number;
  /** Amount times hours, by resource. */
  hours: Amounts;
  /** Containers. */
  preempted: number;
}

/** A budget that was spent in a replay. */
export interface RanOut extends Pick<BudgetReached, 'queue' | 'user' | 'resource' | 'hours'> {
  per: BudgetPeriod;
  at: string;
  renewsAt: string;
}

export interface ReplayTotals {
  /** From the start of the period to its end. */
  seconds: number;
  refused: { apps: number; changes: number; examples: string[] };
  /** In order of time. Absent if the run had no budgets. */
  ranOut?: RanOut[];
}

export interface QueueComparison {
  queue: string;
  real?: QueueMetrics;
  old?: QueueMetrics;
  new?: QueueMetrics;
  /** The old run's mean wait less the real one: how far the replay can be trusted. */
  errorMs?: number;
}

export interface Comparison {
  queues: QueueComparison[];
  runs: { old?: ReplayTotals; new: ReplayTotals };
  assumptions: string[];
}

export interface WhatifReport extends Comparison {
  /** The period that was taken from the log. */
  from: string;
  to: string;
  /** More queues, or budgets that ran out, than a reply can hold were left out. */
  shortened?: true;
}

export type WhatifProgress =
  | { stage: 'waiting' }
  /** `position` is how far the log has been read. */
  | { stage: 'reading'; position: number }
  /** `percent` of the run's arrivals are done. The new run comes first. */
  | { stage: 'new' | 'old'; percent: number };
