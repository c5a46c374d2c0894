import type { CSSProperties, ReactNode } from 'react';
import type { MaintenanceSpan, ReservationView } from '#contracts';
import { durationText } from '#core/queues/format-settings';
import { Legend } from '../../parts/details';
import { amounts, counted, portion, time } from '../../parts/format';
import { NodeLink } from '../../parts/link';
import { Section } from '../../parts/page';
import { type Occurrence, type Range, extentOf, isLive, occurrencesOf, overlaps } from './occurrences';

export interface Scale extends Range {
  nowMs: number;
  maintenance: MaintenanceSpan[];
}

interface Bar extends Range {
  state: Occurrence['state'];
  note: string;
  dense?: true;
}

/** Of one row. More would be narrower than a pixel or two. */
const maxBars = 120;

export const everyText = ({ every }: ReservationView): string | undefined =>
  every === undefined ? undefined : `every ${durationText(every)}`;

/** A bar for each slot. Where those are too many, one for each occurrence, or else one for them all. */
function barsOf(reservation: ReservationView, scale: Scale): Bar[] {
  const { slots, state } = reservation;
  const occurrences = occurrencesOf(reservation, scale, scale.nowMs, maxBars + 1);
  if (occurrences.length > maxBars) {
    const toMs = isLive(reservation) ? scale.toMs : extentOf(reservation).toMs;
    const note = `${everyText(reservation)}; a shorter range shows each occurrence`;
    return [{ fromMs: occurrences[0]!.fromMs, toMs, state, note, dense: true }];
  }
  if (occurrences.length * slots.length > maxBars)
    return occurrences.map((occurrence) => ({ ...occurrence, note: counted(slots.length, 'slot') }));
  return occurrences
    .flatMap(({ shiftMs, state }) =>
      slots.map(({ start, end, resources }) => ({
        fromMs: Date.parse(start) + shiftMs,
        toMs: Date.parse(end) + shiftMs,
        state,
        note: amounts(resources),
      })),
    )
    .filter((bar) => overlaps(bar, scale));
}

const rangeOfSpan = ({ at, until }: MaintenanceSpan): Range => ({
  fromMs: Date.parse(at),
  toMs: until === undefined ? Infinity : Date.parse(until),
});

function spanText({ at, until, reason }: MaintenanceSpan): string {
  return `from ${time(at)}${until ? ` to ${time(until)}` : ''}${reason ? `: ${reason}` : ''}`;
}

export function Timeline({ reservation, scale }: { reservation: ReservationView; scale: Scale }): ReactNode {
  const part = (ms: number): string => portion(ms, scale.toMs - scale.fromMs);
  const placeOf = ({ fromMs, toMs }: Range): CSSProperties => ({
    left: part(fromMs - scale.fromMs),
    width: part(Math.min(toMs, scale.toMs) - Math.max(fromMs, scale.fromMs)),
  });
  const bars = barsOf(reservation, scale);
  const label = bars[0] ? `In this range first at ${time(bars[0].fromMs)}` : 'Nothing in this range';
  return (
    <div className="share timeline" role="img" aria-label={label}>
      {scale.maintenance
        .filter((span) => overlaps(rangeOfSpan(span), scale))
        .map((span, place) => (
          <i
            key={place}
            className="maintenance"
            title={`Maintenance of ${counted(span.nodes, 'node')} ${spanText(span)}`}
            style={placeOf(rangeOfSpan(span))}
          />
        ))}
      {bars.map((bar, place) => (
        <i
          key={place}
          className={bar.dense && 'dense'}
          data-state={bar.state}
          title={`${time(bar.fromMs)} to ${time(bar.toMs)}, ${bar.state}: ${bar.note}`}
          style={placeOf(bar)}
        />
      ))}
      {scale.nowMs >= scale.fromMs && scale.nowMs <= scale.toMs && (
        <b style={{ left: part(scale.nowMs - scale.fromMs) }} title="This moment" />
      )}
    </div>
  );
}

export function TimelineLegend(): ReactNode {
  return (
    <Legend
      entries={[
        ['Booked', 'var(--link)'],
        ['Started', 'var(--good)'],
        ['Over, as it was planned', 'var(--muted)'],
        ['Skipped or cancelled', 'var(--bad)'],
        ['Maintenance', 'var(--borrowed)'],
      ]}
    />
  );
}

export function PlannedMaintenance({ spans }: { spans: MaintenanceSpan[] }): ReactNode {
  if (spans.length === 0) return null;
  return (
    <div className="planned">
      <Section title="Maintenance">
        <ul>
          {spans.map((span, place) => (
            <li key={place}>
              <NodeLink id={span.node} />
              {span.nodes > 1 && ` and ${counted(span.nodes - 1, 'other node')}`}, {spanText(span)}
            </li>
          ))}
        </ul>
      </Section>
    </div>
  );
}
