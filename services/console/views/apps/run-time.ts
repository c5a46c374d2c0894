interface Run {
  startedAt?: string;
  endedAt?: string;
}

/** From its start to its end, or to now. Undefined until it has started. */
export function secondsRun({ startedAt, endedAt }: Run, nowMs: number): number | undefined {
  if (startedAt === undefined) return undefined;
  return Math.max(0, ((endedAt === undefined ? nowMs : Date.parse(endedAt)) - Date.parse(startedAt)) / 1000);
}

/** As `allot show` writes a run time: `42s`, `3m07s` or `2d05h`. */
export function clock(exact: number | undefined): string {
  if (exact === undefined) return '';
  const seconds = Math.round(exact);
  const both = (large: number, unit: string, small: number, rest: string): string =>
    `${Math.floor(seconds / large)}${unit}${String(Math.floor((seconds % large) / small)).padStart(2, '0')}${rest}`;
  if (seconds >= 86_400) return both(86_400, 'd', 3600, 'h');
  if (seconds >= 3600) return both(3600, 'h', 60, 'm');
  return seconds >= 60 ? both(60, 'm', 1, 's') : `${seconds}s`;
}
