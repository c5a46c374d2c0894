import type { ReactNode } from 'react';
import type { UsageSeries } from '#contracts';
import { seriesColor, seriesColors } from '../../parts/colors';
import { Legend } from '../../parts/details';
import { resourceName } from '../../parts/format';
import { hoursOf, labelOf, sizeOf } from './figures';
import { type Series, StackedChart } from './stacked-chart';
import type { Measured } from './use-usage';

const hourMs = 3_600_000;

/**
 * The largest users of the resource get a colour each, in the order of their names, so that colours stay the same as
 * the values change. The others are what the total has beyond them.
 */
function seriesOf(usage: Measured, resource: string, valuesOf: (series: UsageSeries) => number[]): Series[] {
  const { by, rows, intervals } = usage;
  const largest = rows
    .filter(({ series }) => series)
    .sort((a, b) => hoursOf(b.hours, resource) - hoursOf(a.hours, resource))
    .slice(0, seriesColors);
  const named = rows
    .filter((row) => largest.includes(row))
    .map(({ name, series }, place) => ({
      label: labelOf(by, name),
      color: seriesColor(place),
      values: valuesOf(series!),
    }));
  if (named.length === rows.length) return named;
  const rest = valuesOf(intervals!.total).map((total, place) =>
    Math.max(
      0,
      named.reduce((left, { values }) => left - (values[place] ?? 0), total),
    ),
  );
  return [...named, { label: 'Others', color: 'var(--muted)', values: rest }];
}

export function UsageCharts({ usage, resource }: { usage: Measured; resource: string }): ReactNode {
  const { bounds, total } = usage.intervals!;
  const [boundsMs, size] = [bounds.map((bound) => Date.parse(bound)), sizeOf(resource)];
  const meanOf = (hours: number, place: number): number =>
    (hours * hourMs) / size / (boundsMs[place + 1]! - boundsMs[place]! || Infinity);
  const inUse = seriesOf(usage, resource, ({ hours }) =>
    Object.hasOwn(hours, resource) ? hours[resource]!.map(meanOf) : [],
  );
  const startsMs = boundsMs.slice(0, -1);
  return (
    <>
      <Legend entries={inUse.map(({ label, color }) => [label, color])} />
      <StackedChart
        title={`${resourceName(resource)} in use, on average${size > 1 ? ' (GiB)' : ''}`}
        height={220}
        startsMs={startsMs}
        series={inUse}
      />
      {total.preempted.some(Boolean) && (
        <StackedChart
          title="Containers preempted"
          height={120}
          startsMs={startsMs}
          series={seriesOf(usage, resource, ({ preempted }) => preempted)}
          whole
        />
      )}
    </>
  );
}
