import type { ReactNode } from 'react';
import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import { number, time } from '../../parts/format';

export interface Series {
  label: string;
  color: string;
  /** One for each interval. */
  values: number[];
}

interface Props {
  title: string;
  height: number;
  /** Of the intervals. */
  startsMs: number[];
  series: Series[];
  whole?: boolean;
}

const axis = { tickLine: false, stroke: 'var(--line)', tick: { fill: 'var(--muted)', fontSize: 12 } };
const tip = { background: 'var(--surface)', border: '1px solid var(--line)', borderRadius: 8 };

export function StackedChart({ title, height, startsMs, series, whole }: Props): ReactNode {
  const points = startsMs.map((fromMs, place) => ({
    fromMs,
    ...series.map(({ values }) => values[place] ?? 0),
  }));
  return (
    <figure className="card chart" aria-label={title}>
      <figcaption>{title}</figcaption>
      <BarChart responsive style={{ width: '100%', height }} data={points} barCategoryGap="8%">
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis dataKey="fromMs" tickFormatter={time} minTickGap={48} {...axis} />
        <YAxis tickFormatter={number} allowDecimals={!whole} axisLine={false} width={52} {...axis} />
        <Tooltip
          isAnimationActive={false}
          cursor={{ fill: 'var(--hover)' }}
          contentStyle={tip}
          labelFormatter={(fromMs) => `From ${time(Number(fromMs))}`}
          formatter={(value) => number(Number(value))}
        />
        {series.map(({ label, color }, place) => (
          <Bar
            key={place}
            dataKey={String(place)}
            name={label}
            fill={color}
            stackId="all"
            isAnimationActive={false}
          />
        ))}
      </BarChart>
    </figure>
  );
}
