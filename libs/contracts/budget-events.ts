import type { Amounts } from './fields';
import type { BudgetPeriod } from './queue-configuration';

/** The event has the period's bounds, so that a replay needs no zone data. */
interface PeriodBegun {
  cause: number;
  per: BudgetPeriod;
  timeZone: string;
  fromMs: number;
  untilMs: number;
}

/**
 * Usage is counted from here on, for all budgets with this `per`: one was set, or the zone or the log's time has
 * changed. A `budget.carried` follows with what the period had used before.
 */
export interface BudgetOpened extends PeriodBegun {
  type: 'budget.opened';
}

/** A new period has begun, for all budgets with this `per`. Its cause is the event that began the last one. */
export interface BudgetRenewed extends PeriodBegun {
  type: 'budget.renewed';
  /** After an outage of more than a period, usage counts from this event, and a `budget.carried` follows. */
  partial?: true;
}

/** What one user has used in one leaf. Memory is in MiB-hours. */
export interface UsedHours {
  queue: string;
  user: string;
  hours: Amounts;
}

/** The opening balance: what was used from the start of a period until its `cause` began to count. */
export interface BudgetCarried {
  type: 'budget.carried';
  cause: number;
  per: BudgetPeriod;
  used: UsedHours[];
}

/** A queue's `budget`, or with `user` their `userBudget` in it, has reached 80% or 100% of its hours of one resource. */
export interface BudgetReached {
  type: 'budget.reached';
  /** The event that began the period. */
  cause: number;
  queue: string;
  user?: string;
  resource: string;
  percent: 80 | 100;
  hours: number;
  spent: number;
  per: BudgetPeriod;
  untilMs: number;
}

export type BudgetEvent = BudgetOpened | BudgetRenewed | BudgetCarried | BudgetReached;
