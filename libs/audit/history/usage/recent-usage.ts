import Denque from 'denque';
import type { Event, UsageRow } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Kinds } from '#core/resources/kinds';
import { type UsageFact, UsageObserver } from './usage-facts';
import type { SeriesMeter } from './usage-series';
import { type RowOf, UsageSums } from './usage-sums';

/** Some 15 MB. A job makes two or three. */
const defaultMaxFacts = 100_000;

/**
 * The latest facts of usage, noted while the log is indexed. With the present state they answer for a period that
 * ends now, which otherwise needs a second state and a replay: two seconds at 50,000 apps.
 */
export class RecentUsage {
  private readonly facts = new Denque<UsageFact>();
  /** The position of each fact's event. */
  private readonly seqs = new Denque<number>();
  /** It has the facts of all events after this position. */
  private fromSeq: number;
  private formerKinds: Kinds | undefined;
  private readonly observer: UsageObserver;

  constructor(
    private readonly state: Cluster,
    private readonly maxFacts = defaultMaxFacts,
  ) {
    this.fromSeq = state.seq;
    this.formerKinds = state.kinds.former;
    this.observer = new UsageObserver(state, 0, (fact) => this.note(fact));
  }

  /** Call just before the state evolves by the event. */
  observe(event: Event, atMs: number): void {
    this.followKinds();
    this.observer.observe(event, atMs);
    // Times before and after a setting cannot be compared.
    if (event.type === 'clock.set') this.forgetThrough(this.state.seq + 1);
  }

  /** What a `UsageMeter` gives from `start` to the state's position. Undefined if the facts do not reach back so far. */
  since(
    start: { seq: number; atMs: number },
    toMs: number,
    rowOf: RowOf,
    series?: SeriesMeter,
  ): UsageRow[] | undefined {
    const { facts, seqs } = this;
    this.followKinds();
    if (start.seq < this.fromSeq) return undefined;
    const sums = new UsageSums(this.state.kinds, rowOf, series);
    for (let place = 0; place < facts.length; place++)
      if (seqs.peekAt(place)! > start.seq) sums.add(facts.peekAt(place)!, start.atMs);
    this.observer.tellRunning(toMs, (fact) => sums.add(fact, start.atMs));
    return sums.rows();
  }

  private note(fact: UsageFact): void {
    this.seqs.push(this.state.seq + 1);
    if (this.facts.push(fact) <= this.maxFacts) return;
    this.facts.shift();
    this.fromSeq = this.seqs.shift()!;
  }

  /** Once indexes of kinds have been freed, the earlier vectors can no longer be read. */
  private followKinds(): void {
    if (this.state.kinds.former === this.formerKinds) return;
    this.formerKinds = this.state.kinds.former;
    this.forgetThrough(this.state.seq);
  }

  private forgetThrough(seq: number): void {
    this.facts.clear();
    this.seqs.clear();
    this.fromSeq = seq;
  }
}
