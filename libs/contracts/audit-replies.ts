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
}
