import { readTime } from '#config/time/read-time';
import type { Address } from '../../data/address';
import { Refused } from '../../data/api';

/** As `--from` and `--to` take them: a position, or a time as people type it. */
export interface WrittenPeriod {
  from?: string;
  to?: string;
}

/** Positions, or ISO times. The start of the log and the present are left out. */
export interface Period {
  from?: number | string;
  to?: number | string;
}

interface Preset extends WrittenPeriod {
  name: string;
  label: string;
}

const last = (name: string, length: string): Preset => ({
  name,
  label: `Last ${length}`,
  from: `${name} ago`,
});

function whole(label: string): Preset {
  const text = label.toLowerCase();
  return {
    name: text.replace(' ', '-'),
    label,
    from: text,
    to: /^(today|this)/.test(text) ? undefined : text,
  };
}

const lastHour = last('1h', 'hour');
export const presets: Preset[] = [
  last('5m', '5 minutes'),
  last('15m', '15 minutes'),
  lastHour,
  last('6h', '6 hours'),
  last('24h', '24 hours'),
  last('7d', '7 days'),
  last('30d', '30 days'),
  ...['Today', 'Yesterday', 'This week', 'Last week', 'This month', 'Last month'].map(whole),
  { name: 'all', label: 'Whole log' },
];

/** Typed times come before a preset, and have the empty name. */
export function writtenPeriodOf({ from, to, period }: Address['params']): WrittenPeriod & { name: string } {
  if (from ?? to) return { name: '', from, to };
  return presets.find(({ name }) => name === period) ?? lastHour;
}

function boundOf(field: 'From' | 'To', text: string, nowMs: number, afterMs?: number): number | string {
  if (/^\d{1,15}$/.test(text.trim())) return Number(text);
  try {
    const { startMs, endMs } = readTime(field, text, { nowMs, direction: 'past', afterMs });
    return new Date(field === 'From' ? startMs : endMs).toISOString();
  } catch (error) {
    throw new Refused('invalid', (error as Error).message);
  }
}

/** Reads it as the command line would have at `nowMs`. A day, week or month as `to` means its end. */
export function readPeriod(written: WrittenPeriod, nowMs: number): Period {
  const from = written.from === undefined ? undefined : boundOf('From', written.from, nowMs);
  const afterMs = typeof from === 'string' ? Date.parse(from) : undefined;
  if (afterMs !== undefined && afterMs > nowMs)
    throw new Refused('invalid', `From: ${from} is still to come; give a past time, such as "2h ago".`);
  return { from, to: written.to === undefined ? undefined : boundOf('To', written.to, nowMs, afterMs) };
}
