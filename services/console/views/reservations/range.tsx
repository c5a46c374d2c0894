import type { ReactNode } from 'react';
import type { ReservationView } from '#contracts';
import { type Address, adjust, useAddress } from '../../data/address';
import { Choice } from '../../parts/controls';
import { TimeField } from '../../parts/time-field';
import { type Range, extentOf, isLive } from './occurrences';

const hourMs = 3_600_000;
const spans = [
  { name: '10m', label: '10 minutes', ms: hourMs / 6 },
  { name: '1h', label: '1 hour', ms: hourMs },
  { name: '6h', label: '6 hours', ms: 6 * hourMs },
  { name: '24h', label: '24 hours', ms: 24 * hourMs },
  { name: '7d', label: '7 days', ms: 7 * 24 * hourMs },
  { name: '30d', label: '30 days', ms: 30 * 24 * hourMs },
  { name: '90d', label: '90 days', ms: 90 * 24 * hourMs },
  { name: '1y', label: '1 year', ms: 365 * 24 * hourMs },
];
const lastStartMs = Date.UTC(9000, 0);

/** The moment, every slot, and three more occurrences of those that recur. */
function fitting(reservations: ReservationView[], nowMs: number): Range {
  const range = { fromMs: nowMs, toMs: nowMs + 1000 };
  for (const reservation of reservations) {
    const { fromMs, toMs } = extentOf(reservation);
    const laterMs = isLive(reservation) ? 3000 * (reservation.every ?? 0) : 0;
    [range.fromMs, range.toMs] = [Math.min(range.fromMs, fromMs), Math.max(range.toMs, toMs + laterMs)];
  }
  return range;
}

/** What the address's `start` and `span` say. One that is absent, or cannot be read, is chosen to fit. */
export function rangeOf(
  { start, span }: Address['params'],
  reservations: ReservationView[],
  nowMs: number,
): Range {
  const [fit, chosenMs] = [fitting(reservations, nowMs), spans.find(({ name }) => name === span)?.ms];
  const startMs = Date.parse(start ?? '');
  const fromMs =
    startMs >= 0 && startMs < lastStartMs ? startMs : chosenMs ? nowMs - chosenMs / 20 : fit.fromMs;
  return { fromMs, toMs: fromMs + (chosenMs ?? fit.toMs - fit.fromMs) };
}

export function RangeControls({ range: { fromMs, toMs } }: { range: Range }): ReactNode {
  const { start, span } = useAddress().params;
  // A range that was moved keeps its length, although the reservations that it was fitted to change.
  const kept = spans.find(({ ms }) => ms >= toMs - fromMs - 1) ?? spans.at(-1)!;
  const moveTo = (ms: number): void => adjust({ start: new Date(ms).toISOString(), span: kept.name });
  return (
    <div className="range" role="group" aria-label="Range of the timeline">
      <button onClick={() => moveTo(fromMs - kept.ms / 2)}>Earlier</button>
      <TimeField label="Start of the timeline" shownMs={fromMs} onTime={moveTo} />
      <button onClick={() => moveTo(fromMs + kept.ms / 2)}>Later</button>
      <Choice
        label="Length of the timeline"
        param="span"
        value={span ?? ''}
        options={[['', 'To fit'], ...spans.map(({ name, label }) => [name, label] as const)]}
      />
      {(start ?? span) && (
        <button onClick={() => adjust({ start: undefined, span: undefined })}>Reset</button>
      )}
    </div>
  );
}
