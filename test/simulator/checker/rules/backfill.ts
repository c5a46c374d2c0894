import type { HoldEntry, Ledger } from '../ledger';
import { onGrant, shortOf } from '../rule';

/** The first moment at which a hold has its room, if every container runs for all of its `maxRuntime`. */
function freeAtMs(ledger: Ledger, [seq, { node, taken }]: [number, HoldEntry]): number {
  const running = ledger.containers().filter((container) => container.node === node);
  const ahead = [...ledger.holds].filter(([other, hold]) => other < seq && hold.node === node);
  const kept = [...ahead.map(([, hold]) => hold), ...ledger.bookings.roomsOn(node)];
  const fitsAt = (atMs: number): boolean => {
    const there = [...kept, ...running.filter(({ endsAtMs }) => endsAtMs > atMs)];
    return !shortOf(ledger, ledger.nodes.get(node)!, taken, there);
  };
  const ends = [0, ...running.map(({ endsAtMs }) => endsAtMs)];
  return Math.min(Math.max(...ends), ...ends.filter(fitsAt));
}

/** Whether work on a node ends after room that is kept there is due. A gang's is due when the last of its nodes is free. */
export function delayBy(ledger: Ledger, node: string, endsAtMs: number): string | undefined {
  for (const [seq, hold] of ledger.holds) {
    if (hold.node !== node) continue;
    const together = [...ledger.holds].filter(([other, { app, task: name }]) =>
      ledger.task(hold)?.gang ? app === hold.app && name === hold.task : other === seq,
    );
    const dueMs = Math.max(...together.map((one) => freeAtMs(ledger, one)));
    if (hold.claim !== undefined || dueMs === Infinity || endsAtMs > dueMs) return `it may delay ${hold.app}`;
  }
  const delayed = ledger.bookings.roomsOn(node).find(({ reservation }) => {
    const { started, slots, offsetMs } = ledger.bookings.byId.get(reservation)!;
    return started || slots.every(({ startMs }) => endsAtMs > startMs + offsetMs);
  });
  return delayed && `it may delay ${delayed.reservation}`;
}

/** Work that uses kept room ends before that room is due. */
export const backfill = onGrant(
  (ledger, { event, task }) =>
    event.backfill && delayBy(ledger, event.node, event.atMs + (task.maxRuntime ?? Infinity) * 1000),
);
