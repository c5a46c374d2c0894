import type { Event, PreemptionReason } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Container } from '#core/cluster/entities';
import { findContainer } from '#core/cluster/lookup';

export interface CauseRow {
  /** Preemptions that the scheduler accepted. */
  accepted: number;
  /** Containers. */
  warned: number;
  spared: number;
  taken: number;
  /** By resource, the hours that the taken containers had run. */
  lost: Map<string, number>;
  /** The first container that was taken, as a place to start asking. */
  first?: string;
}

/** Counts a period's preemptions by their cause. A container that was never warned has the cause `unknown`. */
export class Preemptions {
  readonly byCause = new Map<PreemptionReason | 'unknown', CauseRow>();
  /** Proposals that were only logged, under `observeOnly`. */
  observed = 0;
  private readonly causes = new WeakMap<Container, PreemptionReason>();

  constructor(private readonly state: Cluster) {}

  /** Takes every event of the log, since a victim may have been warned before the period, and outlast its claim. */
  remember(event: Event): void {
    if (event.type !== 'container.warned') return;
    const [container, claim] = [
      findContainer(this.state, event.container),
      this.state.claims.get(event.cause),
    ];
    if (container && claim) this.causes.set(container, claim.reason);
  }

  /** Call just before the state evolves by an event of the period. */
  observe(event: Event, atMs: number): void {
    if (event.type === 'preemption.proposed' && event.observed) this.observed++;
    else if (event.type === 'preemption.accepted') this.rowOf(event.reason).accepted++;
    else if (event.type === 'container.warned') this.rowOfVictim(event.container).warned++;
    else if (event.type === 'container.spared') this.rowOfVictim(event.container).spared++;
    else if (event.type === 'container.ended' && event.reason === 'preempted') {
      const row = this.rowOfVictim(event.container);
      const { shape, startedAtMs } = findContainer(this.state, event.container)!;
      row.taken++;
      row.first ??= event.container;
      for (const [kind, amount] of Object.entries(this.state.kinds.toAmounts(shape.vector)))
        row.lost.set(kind, (row.lost.get(kind) ?? 0) + (amount * (atMs - startedAtMs)) / 3_600_000);
    }
  }

  private rowOfVictim(id: string): CauseRow {
    return this.rowOf(this.causes.get(findContainer(this.state, id)!) ?? 'unknown');
  }

  private rowOf(cause: PreemptionReason | 'unknown'): CauseRow {
    if (!this.byCause.has(cause))
      this.byCause.set(cause, { accepted: 0, warned: 0, spared: 0, taken: 0, lost: new Map() });
    return this.byCause.get(cause)!;
  }
}
