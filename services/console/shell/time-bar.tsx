import { useIsFetching } from '@tanstack/react-query';
import { type ReactNode, use, useEffect, useState } from 'react';
import { adjust } from '../data/address';
import { ContactContext } from '../data/contact';
import { useLogStart, useMoment } from '../data/moment';
import { duration, number, portion, time } from '../parts/format';
import { TimeField } from '../parts/time-field';

const steps = 500;
const restMs = 120;
const contactLabels = { live: 'Live', updating: 'Updating', lost: 'No contact' };
const reaches = {
  'Whole log': Infinity,
  '7 days': 604_800_000,
  '24 hours': 86_400_000,
  '1 hour': 3_600_000,
  '10 minutes': 600_000,
};

/**
 * The slider's position while it is ahead of the address. The audit service answers one question at a time, so
 * the address follows only when the last moment's answers are in: a drag never queues up moments that nobody
 * waits for.
 */
function useDraft(): [number | undefined, (ms: number) => void] {
  const [draftMs, setDraftMs] = useState<number>();
  const asking = useIsFetching({ queryKey: ['past'] }) > 0;
  useEffect(() => {
    if (draftMs === undefined || asking) return;
    const timer = setTimeout(() => {
      adjust({ at: new Date(draftMs).toISOString() });
      setDraftMs(undefined);
    }, restMs);
    return (): void => clearTimeout(timer);
  }, [draftMs, asking]);
  function move(ms: number): void {
    if (ms < Date.now()) return setDraftMs(ms);
    setDraftMs(undefined);
    adjust({ at: undefined });
  }
  return [draftMs, move];
}

export function TimeBar(): ReactNode {
  const { at, seq, nowMs } = useMoment();
  const { startMs, forbidden } = useLogStart();
  const { state } = use(ContactContext);
  const [reachMs, setReachMs] = useState(Infinity);
  const [draftMs, move] = useDraft();
  const live = at === undefined && draftMs === undefined;
  const [shownMs, endMs] = [draftMs ?? nowMs, Date.now()];
  const fromMs = Math.max(startMs ?? endMs, endMs - reachMs);
  const spanMs = Math.max(1, endMs - fromMs);
  const place = live
    ? steps
    : Math.max(0, Math.min(steps - 1, Math.round((steps * (shownMs - fromMs)) / spanMs)));
  const position = seq === undefined || draftMs !== undefined ? '' : `position ${number(seq)}`;
  return (
    <section className="time-bar" aria-label="Time">
      <button className="live" aria-pressed={live} onClick={() => move(Infinity)}>
        {live ? contactLabels[state] : 'Go live'}
      </button>
      <div className="slider">
        <input
          type="range"
          aria-label="Moment"
          aria-valuetext={live ? 'The present' : time(shownMs)}
          max={steps}
          value={place}
          disabled={startMs === undefined}
          style={{ backgroundSize: `${portion(place, steps)} 4px, 100% 4px` }}
          onChange={({ target: { valueAsNumber: to } }) =>
            move(to === steps ? Infinity : Math.round(fromMs + (spanMs * to) / steps))
          }
        />
        <div className="muted">
          <span>{forbidden ? 'Only admins and auditors may read the past.' : startMs && time(fromMs)}</span>
          <span>
            {!live && <strong>{duration(endMs - shownMs)} ago</strong>} {position}
          </span>
        </div>
      </div>
      {!forbidden && (
        <>
          <select
            aria-label="Reach of the slider"
            onChange={({ target }) => setReachMs(Number(target.value))}
          >
            {Object.entries(reaches).map(([label, ms]) => (
              <option key={label} value={ms}>
                {label}
              </option>
            ))}
          </select>
          <TimeField label="Exact time" shownMs={shownMs} onTime={move} />
        </>
      )}
    </section>
  );
}
