import type { ComponentChild } from 'preact';
import type { UsageRow } from '#contracts';
import { amountOf } from '#core/resources/amounts/keys';
import { counted, durationText } from '../../history/stories/wording';
import type { Preemptions } from '../preemptions';
import { reasonTexts } from '../../history/stories/preemptions';
import { type Column, aside, code, paragraph, section, table } from './elements';
import { hoursText, numberText, unitOf } from './units';

const maxRows = 50;

const sum = <Row>(rows: Row[], valueOf: (row: Row) => number): number =>
  rows.reduce((total, row) => total + valueOf(row), 0);

function cellsOf(name: string, rows: UsageRow[], kinds: string[]): string[] {
  const started = sum(rows, ({ waits }) => waits.count);
  const waitText = (seconds: number): string =>
    started > 0 ? durationText(Math.round(seconds * 10) * 100) : '–';
  return [
    name,
    ...kinds.map((kind) =>
      hoursText(
        kind,
        sum(rows, ({ hours }) => amountOf(hours, kind) ?? 0),
      ),
    ),
    numberText(started),
    waitText(sum(rows, ({ waits }) => waits.count * waits.mean) / started),
    numberText(sum(rows, ({ preempted }) => preempted.containers)),
  ];
}

/** The largest first, by their largest part of any resource's hours. The rest are summed, so the total is whole. */
export function usageSection(by: 'queue' | 'user', rows: UsageRow[], kinds: string[]): ComponentChild {
  const noun = by === 'queue' ? 'team' : 'user';
  if (rows.length === 0) return section(`Usage by ${noun}`, paragraph('Nothing ran in this period.'));
  const totals = kinds.map((kind) => sum(rows, ({ hours }) => amountOf(hours, kind) ?? 0));
  const sizeOf = ({ hours }: UsageRow): number =>
    Math.max(0, ...kinds.map((kind, place) => (amountOf(hours, kind) ?? 0) / (totals[place]! || 1)));
  const ranked = rows.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const rest = ranked.slice(maxRows);
  const heads = [
    ...kinds.map((kind) => unitOf(kind).hours),
    'Apps started',
    'Mean wait',
    'Containers preempted',
  ];
  return section(
    `Usage by ${noun}`,
    table(
      [[by === 'queue' ? 'Queue' : 'User', 'name'], ...heads.map((head): Column => [head, 'number'])],
      [
        ...ranked.slice(0, maxRows).map((row) => cellsOf(row.name, [row], kinds)),
        ...(rest.length > 0 ? [cellsOf(counted(rest.length, `other ${noun}`), rest, kinds)] : []),
      ],
      [cellsOf('Total', rows, kinds)],
    ),
    aside(
      `In order of their largest share of any resource.${rest.length > 0 ? ` For all: allot audit usage --by ${by}` : ''}`,
    ),
  );
}

/** Those who left the most unused come first. Nothing, if no GPU was held. */
export function gpuUseSection(by: 'queue' | 'user', rows: UsageRow[]): ComponentChild {
  const noun = by === 'queue' ? 'team' : 'user';
  const ranked = rows
    .filter(({ gpuHours }) => gpuHours)
    .sort(({ gpuHours: a }, { gpuHours: b }) => b!.unused - a!.unused || b!.held - a!.held);
  if (ranked.length === 0) return undefined;
  const lineOf = (name: string, some: UsageRow[]): string[] => {
    const [held, used, unused, unmeasured] = (['held', 'used', 'unused', 'unmeasured'] as const).map((part) =>
      sum(some, ({ gpuHours }) => gpuHours![part]),
    ) as [number, number, number, number];
    const known = [used, unused].map((hours) => (used + unused > 0 ? hoursText('gpu', hours) : '–'));
    return [name, hoursText('gpu', held), ...known, hoursText('gpu', unmeasured)];
  };
  const rest = ranked.slice(maxRows);
  return section(
    `GPU-hours held and used, by ${noun}`,
    table(
      [
        [by === 'queue' ? 'Queue' : 'User', 'name'],
        ...['Held', 'Used', 'Unused', 'Not measured'].map((head): Column => [head, 'number']),
      ],
      [
        ...ranked.slice(0, maxRows).map((row) => lineOf(row.name, [row])),
        ...(rest.length > 0 ? [lineOf(counted(rest.length, `other ${noun}`), rest)] : []),
      ],
      [lineOf('Total', ranked)],
    ),
    aside('Used hours are measured ones times their utilization, as the nodes reported it.'),
  );
}

export function preemptionSection({ byCause, observed }: Preemptions, kinds: string[]): ComponentChild {
  const rows = [...byCause].sort(([, a], [, b]) => b.taken - a.taken);
  const heads = [
    'Decided',
    'Warned',
    'Spared',
    'Taken',
    ...kinds.slice(0, 1).map((kind) => `Lost ${unitOf(kind).hours}`),
  ];
  return section(
    'Preemptions by cause',
    rows.length === 0
      ? paragraph('Nothing was preempted in this period.')
      : [
          aside(
            'A decision warns the containers in its way, or none if enough are about to end. A warned one is spared if it is no longer needed, and otherwise taken. Lost hours are the whole runs of those taken.',
          ),
          table(
            [['Cause', 'name'], ...heads.map((head): Column => [head, 'number']), ['First taken', 'time']],
            rows.map(([cause, { accepted, warned, spared, taken, lost, first }]) => [
              cause === 'unknown' ? 'No warning in the log' : [code(cause), `: ${reasonTexts[cause]}`],
              ...[accepted, warned, spared, taken].map((count) => numberText(count)),
              ...kinds.slice(0, 1).map((kind) => hoursText(kind, lost.get(kind) ?? 0)),
              first ?? '–',
            ]),
          ),
        ],
    observed > 0 && aside(`Only logged, under observeOnly: ${counted(observed, 'proposal')}.`),
  );
}
