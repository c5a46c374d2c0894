import type { ContainerGranted } from '#contracts';
import type { CheckedEvent } from '../logged-event';
import { comesBefore, isFifo, isFirstAmong } from './order';
import type { Finding, WaitProperty } from './property';
import { everPassesQuotas, hasUserMax } from './quotas';
import { fitsEmptyCluster, isPlain } from './room';
import { inherited } from './shares';
import type { Ask, Situation } from './situation';
import { everPassesUserLimit } from './user-limits';
import { keyOf } from './waits';

/**
 * A turnover is over when every container that ran at its start has ended. An ask may need one to get its turn, one
 * for its limits, one for its nodes, and one for what was backfilled or held there before it.
 */
const maxTurnovers = 4;

/** Whether it fits its leaf's guarantee, which it then keeps from the asks behind it until that leaf is first. */
function isOwedItsTurn(at: Situation, { entry: { queue }, whole }: Ask): boolean {
  const levels = at.shares.levelsOf(queue);
  const guarantee = at.shares.guaranteeOf(queue);
  return (
    levels.length === 2 &&
    isFifo(at, queue) &&
    (inherited(levels.slice(0, 1), 'queueOrder') ?? 'utilization') === 'utilization' &&
    [...whole].every(([name, amount]) => amount < (guarantee?.get(name) ?? 0))
  );
}

/** In another leaf, its own user's work may use up their `userMax` before it, unless that is both later and smaller. */
function mayTakeItsCap(at: Situation, grantee: Ask, ask: Ask): boolean {
  if (grantee.entry.user !== ask.entry.user || grantee.entry.queue === ask.entry.queue) return false;
  const isLater = (grantee.rank[0] - ask.rank[0] || grantee.rank[1] - ask.rank[1]) > 0;
  return hasUserMax(at, ask) && !(isLater && grantee.copies < ask.copies);
}

/** The asks that must start, if they stay so. */
function firstAsks(at: Situation): Ask[] {
  const { after, perApp, least, belowShareOnly } = at.config.holds;
  if (perApp === 0 || belowShareOnly || Object.keys(least).length > 0) return [];
  // An ask that can never fit holds up nobody.
  const rivals = at.asks.filter(
    (ask) => !isPlain(at, ask) || !at.hasWaited(ask) || fitsEmptyCluster(at, ask),
  );
  return rivals.filter((ask) => {
    const inLeaf = rivals.filter(({ entry }) => entry.queue === ask.entry.queue);
    return (
      isFirstAmong(at, ask, inLeaf) &&
      at.hasWaited(ask, after) &&
      isPlain(at, ask) &&
      (isOwedItsTurn(at, ask) || isFirstAmong(at, ask, rivals)) &&
      everPassesUserLimit(at, ask) &&
      everPassesQuotas(at, ask)
    );
  });
}

/** An ask that fits an empty cluster within its limits, and stays first in the order, starts once work keeps ending. */
export class NoStarvation implements WaitProperty {
  /** By task: how many turnovers it has seen, and the position at which the present one began. */
  private waiting = new Map<string, { turnovers: number; fromSeq: number; sawEnd: boolean }>();

  /**
   * Room that comes free lowers its queue's use, which may put that queue first for a moment. And one that would be
   * borrowing rightly loses its room to a preemption.
   */
  beforeGrant(at: Situation, grant: ContainerGranted): void {
    if (this.waiting.size === 0) return;
    const [grantee, isClaimed] = [at.askOf(grant), at.ledger.holds.get(grant.hold ?? 0)?.claim !== undefined];
    for (const ask of at.asks.filter((one) => one !== grantee && this.waiting.has(one.key)))
      if (
        (!isOwedItsTurn(at, ask) && (isClaimed || !comesBefore(at, ask, grantee))) ||
        mayTakeItsCap(at, grantee, ask)
      )
        this.waiting.delete(ask.key);
  }

  judge(at: Situation, events: CheckedEvent[]): Finding[] {
    const { ledger } = at;
    const findings: Finding[] = [];
    const hasEnd = events.some(({ type }) => type === 'container.ended');
    for (const event of events) {
      if (event.type !== 'container.granted') continue;
      if (this.waiting.get(keyOf(event))?.sawEnd) findings.push(true);
      this.waiting.delete(keyOf(event));
    }
    const before = this.waiting;
    this.waiting = new Map();
    if (ledger.bookings.rooms.size > 0) return findings;
    const [oldest = Infinity] = ledger.live.keys();
    for (const ask of firstAsks(at)) {
      const wait = before.get(ask.key) ?? { turnovers: 0, fromSeq: ledger.seq, sawEnd: false };
      if (hasEnd && before.has(ask.key)) {
        wait.sawEnd = true;
        if (oldest > wait.fromSeq) [wait.turnovers, wait.fromSeq] = [wait.turnovers + 1, ledger.seq];
      }
      this.waiting.set(ask.key, wait);
      if (wait.turnovers >= maxTurnovers)
        findings.push(
          `${ask.key} is first and still waits, though all work has ended ${wait.turnovers} times over`,
        );
    }
    return findings;
  }
}
