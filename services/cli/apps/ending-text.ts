import type { ContainerView } from '#contracts';

/** From a start to an end, or to now, such as "42s", "3m07s" or "2d05h". */
export function runTime(
  { startedAt, endedAt }: { startedAt?: string; endedAt?: string },
  nowMs: number,
): string {
  if (startedAt === undefined) return '-';
  const ms = (endedAt === undefined ? nowMs : Date.parse(endedAt)) - Date.parse(startedAt);
  const seconds = Math.max(0, Math.round(ms / 1000));
  const both = (large: number, unit: string, small: number, rest: string): string =>
    `${Math.floor(seconds / large)}${unit}${String(Math.floor((seconds % large) / small)).padStart(2, '0')}${rest}`;
  if (seconds >= 86_400) return both(86_400, 'd', 3600, 'h');
  if (seconds >= 3600) return both(3600, 'h', 60, 'm');
  return seconds >= 60 ? both(60, 'm', 1, 's') : `${seconds}s`;
}

/** Undefined unless it is warned that its GPUs are idle. */
export function idleText({ id, idle }: ContainerView): string | undefined {
  return (
    idle &&
    `The GPUs of ${id} have been idle since ${idle.since}. Unless it uses one, it is stopped from ${idle.stopAt} and fails.`
  );
}

/** The exit code, with the reason unless the process ended by itself: "5", "137 out-of-memory". */
export function exitText({ reason, exitCode }: Pick<ContainerView, 'reason' | 'exitCode'>): string {
  const why = reason === 'exited' || (reason === 'released' && exitCode !== undefined) ? undefined : reason;
  return [exitCode, why].filter((part) => part !== undefined).join(' ') || '-';
}
