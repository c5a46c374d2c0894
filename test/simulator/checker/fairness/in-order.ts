import { takenBy } from '#audit/verify/arithmetic/resource-sums';
import { type HoldEntry, isUnder, partitionOf } from '../ledger';
import { comesBefore, isFirstAmong, mayPass, outranks } from './order';
import type { EventProperty } from './property';
import { passesQuotas } from './quotas';
import { type Occupant, claimedRoom, fitsMaxima, fitsNodes, isPlain } from './room';
import type { Ask, Situation } from './situation';
import { passesUserLimit } from './user-limits';
import { keyOf } from './waits';

/** Whether an ask may have to leave room under a limit for another. */
export function mayBeBehindLimitHold(at: Situation, ask: Ask): boolean {
  const holds = [...at.waits.limitHolds.values()];
  const hasOwn = holds.some((hold) => keyOf(hold) === ask.key);
  return holds.some(
    (hold) =>
      keyOf(hold) !== ask.key &&
      isUnder(ask.entry.queue, hold.queue) &&
      (hold.limit === 'user-max'
        ? at.askOf(hold).entry.user === ask.entry.user
        : hasOwn || !outranks(at, ask, at.askOf(hold))),
  );
}

/** Under `atLimit: wait`, an earlier ask or a resource that is used up may end a leaf's turn. */
function mayLoseItsTurn(at: Situation, ask: Ask): boolean {
  const isUsedUp = ({ path }: { path: string }): boolean =>
    [...at.shares.maxOf(path)].some(([name, max]) => (at.usedBy(path).get(name) ?? 0) >= max);
  return (
    at.config.atLimit === 'wait' &&
    (!isFirstAmong(at, ask, at.asks) || at.shares.levelsOf(ask.entry.queue).some(isUsedUp))
  );
}

/** Room never goes to an ask while one before it could have had it. Backfill, claims and reservations have other rules. */
export const inOrder: EventProperty = (at, event) => {
  const { ledger, waits } = at;
  if (event.type !== 'container.granted' || event.backfill || ledger.partGranted.has(keyOf(event)))
    return undefined;
  if (partitionOf(ledger.nodes.get(event.node)!) !== '' || at.countsHolds) return undefined;
  const met = ledger.holds.get(event.hold ?? 0);
  if (met?.claim || ledger.bookings.ofApp.has(event.app)) return undefined;
  const grantee = at.askOf(event);
  const granted = { app: event.app, node: event.node, taken: takenBy(grantee.record, event) };
  const claimants = new Set([...ledger.holds.values()].filter(({ claim }) => claim).map(keyOf));
  const earlier = at.asks.filter(
    (ask) => ask !== grantee && !claimants.has(ask.key) && isPlain(at, ask) && comesBefore(at, ask, grantee),
  );
  const wronged = earlier.find((ask) => {
    const isKept = (hold: HoldEntry): boolean =>
      hold.claim !== undefined || (keyOf(hold) !== ask.key && !mayPass(at, ask, at.askOf(hold)));
    const held = [...ledger.holds.values(), ...waits.yielded].filter(isKept);
    const fitsOnNodes = (holds: Occupant[], ...more: Occupant[]): boolean =>
      fitsNodes(at, ask, [...at.containers, ...holds, ...ledger.bookings.rooms.values(), ...more]);
    const underLimits = [...at.containers, ...claimedRoom(at)];
    // A holder that may not be passed has had its turn, also for the room that it needs under a maximum.
    const losesUnderMaxima = (): boolean =>
      !(met && isKept(met)) && !fitsMaxima(at, ask, [...underLimits, granted], 'short of the partition');
    const others = held.filter((hold) => hold !== met);
    return (
      fitsOnNodes(held) &&
      fitsMaxima(at, ask, underLimits) &&
      (!fitsOnNodes(others, granted) || losesUnderMaxima()) &&
      passesUserLimit(at, ask) &&
      passesQuotas(at, ask) &&
      !mayBeBehindLimitHold(at, ask) &&
      !mayLoseItsTurn(at, ask)
    );
  });
  if (wronged) return `${grantee.key} gets room that ${wronged.key}, before it, could have had`;
  return earlier.length > 0 || undefined;
};
