import type { AskOrder } from '../order';
import type { SchedulingStep } from '../step';
import type { GangBounds } from './gang-bounds';
import type { PendingAskIndex } from './pending-ask-index';
import type { AskGroup } from './queue-asks';

/**
 * What to do about an ask: take a step, or `pass` on to the next ask. The rest occur only under `atLimit: wait`:
 * `leave` goes on to the next queue; `withhold` does too, but keeps this leaf's unused room from later queues;
 * `stop` ends the walk, keeping the rest of the partition for this ask.
 */
export type Verdict = SchedulingStep | 'pass' | 'leave' | 'withhold' | 'stop';

/** What one walk of the queues knows, and has learnt on its way. */
export interface Walk {
  readonly askIndex: PendingAskIndex;
  nowMs: number;
  /** Made when first needed. */
  order: AskOrder | undefined;
  /** Made once this walk has tried a few gangs in vain. */
  gangBounds: GangBounds | undefined;
  gangsTried: number;
  /** Asks that go on past a spent budget are left to a second pass, if the first has met any. */
  overdrawn: 'none met' | 'met' | 'served';
}

export function park({ askIndex }: Walk, group: AskGroup, place: Set<AskGroup>): 'pass' {
  askIndex.park(group, place);
  return 'pass';
}
