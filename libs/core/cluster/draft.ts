import type { Event } from '#contracts';
import type { Cluster } from './cluster';

/** What a submission that has passed its checks is given. */
export interface Acceptance {
  queue: string;
  priority: number;
  warnings: string[];
}

/**
 * The commit being decided. An emitted event changes `state` at once, so that the next decision sees it.
 * A command therefore makes all its checks, and throws any `Refusal`, before its first event.
 */
export interface Draft {
  readonly state: Cluster;
  readonly nowMs: number;
  /** The most heap that the deciding process may use. Without it, nothing is refused for its memory. */
  readonly heapBytes?: number;
  /** The position before the commit's first event. Absent in a replay, where a commit may have any size. */
  readonly startSeq?: number;
  /** Told between a submission's last check and its first event. A dry run stops it there. */
  accepted?(acceptance: Acceptance): void;
  /** Applies the event and returns its position. */
  emit(event: Event): number;
}
