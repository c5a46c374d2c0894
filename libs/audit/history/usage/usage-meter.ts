import type { Event, UsageRow } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { UsageObserver } from './usage-facts';
import type { SeriesMeter } from './usage-series';
import { type RowOf, UsageSums } from './usage-sums';

/** Sums usage while a state is folded forward. */
export class UsageMeter {
  private readonly sums: UsageSums;
  private readonly observer: UsageObserver;

  constructor(state: Cluster, fromMs: number, rowOf: RowOf, series?: SeriesMeter) {
    this.sums = new UsageSums(state.kinds, rowOf, series);
    this.observer = new UsageObserver(state, fromMs, (fact) => this.sums.add(fact));
  }

  /** Call just before the state evolves by the event. */
  observe(event: Event, atMs: number): void {
    this.sums.followKinds();
    this.observer.observe(event, atMs);
  }

  /** Charges what still runs, and gives the rows by name. Call once. */
  close(toMs: number): UsageRow[] {
    this.sums.followKinds();
    this.observer.tellRunning(toMs);
    return this.sums.rows();
  }
}
