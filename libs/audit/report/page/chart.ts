import { type ComponentChild, h } from 'preact';
import type { TimeZone } from '#core/time/time-zone';
import { roundStepMs } from '../../history/usage/usage-series';
import type { Timeline } from '../timeline';
import { timeText } from './units';

const dayMs = 86_400_000;
const margin = { left: 36, right: 14, top: 7, bottom: 17 };
const tickFormat = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });

export interface Chart {
  label: string;
  width: number;
  height: number;
  /** For each step: drawn as an area. */
  used: number[];
  /** For each step: drawn as a line. Use above it has another colour. */
  limit: number[];
}

/** Round values from 0 to the first at or above `max`. */
function valueTicks(max: number, parts: number): number[] {
  const least = (max || 1) / parts;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least)!;
  return Array.from({ length: Math.ceil((max || 1) / step - 1e-9) + 1 }, (_, place) => place * step);
}

/** Round times by the zone's clocks, each with its label. */
function timeTicks({ fromMs, toMs }: Timeline, zone: TimeZone, parts: number): [number, string][] {
  const stepMs = roundStepMs(toMs - fromMs, parts);
  const roundMs = Math.min(stepMs, dayMs);
  const ticks: [number, string][] = [];
  for (let localMs = Math.ceil(zone.localOf(fromMs) / roundMs) * roundMs; ; localMs += stepMs) {
    const atMs = zone.instantOf(localMs);
    if (atMs > toMs) return ticks;
    const day = new Date(localMs).toLocaleDateString('en-US', {
      timeZone: 'UTC',
      month: 'short',
      day: 'numeric',
    });
    const time = timeText(zone, atMs).slice(11, stepMs < 60_000 ? 19 : 16);
    const label =
      toMs - fromMs > 400 * dayMs ? timeText(zone, atMs).slice(0, 7) : localMs % dayMs === 0 ? day : time;
    if (atMs >= fromMs) ticks.push([atMs, label]);
  }
}

export function chart(
  timeline: Timeline,
  zone: TimeZone,
  { label, width, height, used, limit }: Chart,
): ComponentChild {
  const { fromMs, toMs } = timeline;
  const [left, right, top, bottom] = [margin.left, width - margin.right, margin.top, height - margin.bottom];
  const ticks = valueTicks(Math.max(...used, ...limit), height > 100 ? 5 : 3);
  const x = (atMs: number): number =>
    Number((left + ((right - left) * (atMs - fromMs)) / (toMs - fromMs)).toFixed(1));
  const y = (value: number): number => Number((bottom - ((bottom - top) * value) / ticks.at(-1)!).toFixed(1));
  const stairs = (values: number[]): string =>
    values.map((value, step) => `V${y(value)}H${x(timeline.startOf(step + 1))}`).join('');
  const area = (kind: string, values: number[]): ComponentChild =>
    h('path', { class: kind, d: `M${left} ${bottom}${stairs(values)}V${bottom}Z` });

  return h(
    'svg',
    { viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': label },
    ticks.map((value) => [
      h('path', { class: 'grid', d: `M${left} ${y(value)}H${right}` }),
      h('text', { x: left - 5, y: y(value) + 3, 'text-anchor': 'end' }, tickFormat.format(value)),
    ]),
    area('above', used),
    area(
      'within',
      used.map((value, step) => Math.min(value, limit[step]!)),
    ),
    h('path', { class: 'limit', d: `M${left} ${y(limit[0]!)}${stairs(limit)}` }),
    timeTicks(timeline, zone, Math.floor((right - left) / 55)).map(([atMs, text]) => [
      h('path', { class: 'tick', d: `M${x(atMs)} ${bottom}v3` }),
      h('text', { x: Math.min(x(atMs), width - 20), y: height - 3, 'text-anchor': 'middle' }, text),
    ]),
  );
}

/** Each entry is the class of a mark, and its meaning. */
export function legend(...entries: ['within' | 'above' | 'limit', string][]): ComponentChild {
  return h(
    'p',
    { class: 'legend' },
    entries.map(([kind, text]) => h('span', null, h('i', { class: kind }), text)),
  );
}
