import { type ComponentChild, h } from 'preact';
import { parseKey } from '#core/resources/amounts/keys';
import type { TimeZone } from '#core/time/time-zone';
import { counted, durationText, listed } from '../../history/stories/wording';
import type { Series, Timeline } from '../timeline';
import { chart, legend } from './chart';
import { aside, paragraph, plain, section } from './elements';
import { numberText, unitOf } from './units';

const pageWidth = 690;
const maxKinds = 4;
const maxQueues = 8;

const inUnits = (series: Series, kind: string): number[] =>
  series.of(kind).map((amount) => amount / unitOf(kind).size);

function meanOf(timeline: Timeline, values: number[]): number {
  const weighted = values.map((value, step) => value * (timeline.startOf(step + 1) - timeline.startOf(step)));
  return weighted.reduce((sum, value) => sum + value, 0) / (timeline.toMs - timeline.fromMs);
}

/** The part of the period's capacity that a series makes up. */
function shareOf(timeline: Timeline, series: Series, kind: string): number {
  const capacity = meanOf(timeline, timeline.capacity.of(kind));
  return capacity > 0 ? meanOf(timeline, series.of(kind)) / capacity : 0;
}

/** GPUs, vcores and memory, and then the fullest of the others. Parts of a device, such as its memory, come last. */
export function kindsOf(timeline: Timeline): { shown: string[]; others: string[] } {
  const rank = (kind: string): number =>
    ['memory', 'vcores', 'gpu'].indexOf(kind) * 3 +
    shareOf(timeline, timeline.used, kind) -
    (parseKey(kind).kind === undefined ? 0 : 2);
  const all = [...new Set([...timeline.capacity.kinds, ...timeline.used.kinds])].sort(
    (a, b) => rank(b) - rank(a),
  );
  const matters = (kind: string): boolean =>
    ['memory', 'vcores', 'gpu'].includes(kind) || timeline.used.kinds.includes(kind);
  const shown = all.filter(matters).slice(0, maxKinds);
  return { shown, others: all.filter((kind) => !shown.includes(kind)) };
}

export function capacitySection(timeline: Timeline, zone: TimeZone): ComponentChild {
  const { shown, others } = kindsOf(timeline);
  if (shown.length === 0)
    return section('Capacity and use', paragraph('No node offered capacity in this period.'));
  const figures = shown.map((kind) => {
    const [used, limit, label] = [
      inUnits(timeline.used, kind),
      inUnits(timeline.capacity, kind),
      unitOf(kind).title,
    ];
    const means = `${numberText(meanOf(timeline, used), 1)} of ${numberText(meanOf(timeline, limit), 1)}`;
    const share = numberText(100 * shareOf(timeline, timeline.used, kind));
    return h(
      'figure',
      null,
      h('figcaption', null, h('b', null, label), ` ${means} granted on average (${share}%)`),
      chart(timeline, zone, { label, width: pageWidth, height: 112, used, limit }),
    );
  });
  return section(
    'Capacity and use',
    aside(
      `Use is what was granted to containers, whether or not they kept it busy. Each step is the mean over ${durationText(timeline.stepMs)}, for all partitions together.` +
        (others.length > 0 ? ` Left out of this report: ${listed(others)}.` : ''),
    ),
    legend(['within', 'Use'], ['limit', 'Capacity']),
    figures,
  );
}

export function guaranteeSection(timeline: Timeline, zone: TimeZone): ComponentChild {
  const kinds = kindsOf(timeline).shown;
  if (kinds.length === 0) return null;
  const largestShare = (series: Series): number =>
    Math.max(...kinds.map((kind) => shareOf(timeline, series, kind)));
  const ranked = [...timeline.queues]
    .map(([path, series]) => ({
      path,
      ...series,
      size: Math.max(largestShare(series.used), largestShare(series.guaranteed)),
    }))
    .sort((a, b) => b.size - a.size);
  const figures = ranked.slice(0, maxQueues).map(({ path, used, guaranteed }) => {
    const charts = kinds.map((kind) => {
      const { title } = unitOf(kind);
      const lines = { used: inUnits(used, kind), limit: inUnits(guaranteed, kind) };
      const size = { width: Math.floor(pageWidth / kinds.length), height: 80 };
      return h(
        'div',
        null,
        h('small', null, title),
        chart(timeline, zone, { label: `${title} in ${plain(path)}`, ...size, ...lines }),
      );
    });
    return h(
      'figure',
      null,
      h('figcaption', null, h('b', null, plain(path))),
      h('div', { class: 'charts' }, charts),
    );
  });
  return section(
    'Use against guarantees',
    aside(
      'A team is a leaf queue. It may borrow above its guarantee while others leave room, and may stay below it by asking for less. Guarantees are as at the end of each step.' +
        (ranked.length > maxQueues
          ? ` These are the ${maxQueues} with the largest use or guarantee, leaving out ${counted(ranked.length - maxQueues, 'other')}.`
          : ''),
    ),
    legend(['within', 'Use within the guarantee'], ['above', 'Borrowed'], ['limit', 'Guarantee']),
    figures,
  );
}
