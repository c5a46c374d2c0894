import type { ReactNode } from 'react';
import { adjust, useAddress } from '../../data/address';
import { TimeField } from '../../parts/time-field';

const iso = (ms: number): string => new Date(ms).toISOString();
const msOf = (time: string | undefined): number | undefined => (time && Date.parse(time)) || undefined;

/** Sets `from` and `to`. Both are included, so a `to` of "yesterday" is that day's end. */
export function TimeRange(): ReactNode {
  const { from, to } = useAddress().params;
  return (
    <div className="time-range" role="group" aria-label="Range of time">
      <TimeField label="From" shownMs={msOf(from)} onTime={(startMs) => adjust({ from: iso(startMs) })} />
      <TimeField
        label="To"
        shownMs={msOf(to)}
        onTime={(startMs, endMs) => adjust({ to: iso(Math.max(startMs, endMs - 1)) })}
      />
      {(from ?? to) && <button onClick={() => adjust({ from: undefined, to: undefined })}>Any time</button>}
    </div>
  );
}
