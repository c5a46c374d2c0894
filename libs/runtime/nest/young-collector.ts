import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const eventsPerCollection = 250;
/** Events that come faster are a burst, in which few long pauses cost less than many short ones. */
const shortestGapMs = 50;

/** Node has no other way to ask for a collection, short of a flag on its command line. */
export function minorCollection(): () => void {
  let collect = globalThis.gc;
  if (!collect) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc') as NodeJS.GCFunction;
    setFlagsFromString('--no-expose-gc');
  }
  return () => collect({ type: 'minor' });
}

/**
 * Collects V8's young generation early while the load is light. A collection pauses for as long as it takes to copy
 * what the events since the last one have added to the state, and the generation is sized for bursts.
 */
export class YoungCollector {
  private events = 0;
  private sinceMs = 0;

  constructor(private readonly collect: () => void) {}

  count(events: number, nowMs: number): void {
    if ((this.events += events) < eventsPerCollection) return;
    const isLight = nowMs - this.sinceMs >= (shortestGapMs * this.events) / eventsPerCollection;
    [this.events, this.sinceMs] = [0, nowMs];
    // One commit of so many means that work had piled up, however slowly a busy machine got through it.
    if (isLight && events < eventsPerCollection) this.collect();
  }
}
