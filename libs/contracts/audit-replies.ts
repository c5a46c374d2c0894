import type { Event } from './events';
import type { Amounts } from './fields';

/** `shortened`: it was larger than a message, and its large fields are left out. */
export type LoggedEvent = Event & { seq: number; at: string; writer: string; shortened?: true };

export interface Sentence {
  seq: number;
  at: string;
  text: string;
}

export interface Chapter {
  title: string;
  sentences: Sentence[];
}

/** The words of a story that are names, by what they name. */
export type StoryNames = Record<'app' | 'user' | 'node' | 'reservation', string[]>;

/** One number for each interval of a period. */
export interface UsageSeries {
  /** By resource. */
  hours: Record<string, number[]>;
  /** Containers. */
  preempted: number[];
}

export interface WrittenReport {
  /** The page that `allot audit report` writes. */
  html: string;
  /** Why the log failed verification, if it did. The page then has no figures. */
  failure?: string;
}

export interface UsageRow {
  /** Empty for the apps of no workflow. */
  name: string;
  /** Amounts times hours: memory is in MiB-hours. */
  hours: Amounts;
  /** `held` is `hours.gpu`, and the sum of the other three. Absent if no GPU was held. */
  gpuHours?: { held: number; used: number; unused: number; unmeasured: number };
  /** Seconds from submission to the first container, of the apps that got it in the period. */
  waits: { count: number; mean: number; max: number };
  /** Those that ended so in the period, and their whole runs. */
  preempted: { containers: number; hours: Amounts };
  /** Containers that ran out of memory in the period. Absent if none did. */
  outOfMemory?: number;
  /**
   * Containers that ended in the period with a `usage`, over their whole runs: the `hours` that they were granted, and
   * those that they `used`. Memory counts at its peak. Absent if there is none.
   */
  measured?: { containers: number; hours: Amounts; used: Amounts };
  /** With `intervals`, for the rows that used most of some resource. */
  series?: UsageSeries;
}
