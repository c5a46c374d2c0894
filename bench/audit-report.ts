import type { Timing, runAudit } from './audit';
import { median, show } from './statistics';

function describe(measured: number[]): string {
  return `${show(median(measured))} (${show(Math.min(...measured))} to ${show(Math.max(...measured))})`;
}

export function auditReport(measured: Awaited<ReturnType<typeof runAudit>>): string {
  const rate = ({ wallMs, cpuMs }: Timing): string =>
    `${show((1000 * measured.events) / wallMs)}; by CPU time ${show((1000 * measured.events) / cpuMs)}`;
  const times = (timings: Timing[]): string =>
    `${describe(timings.map(({ wallMs }) => wallMs))}; CPU ${describe(timings.map(({ cpuMs }) => cpuMs))}`;
  return [
    `audit: ${show(measured.events)} events, ${show(measured.liveContainers)} live containers; medians and ranges`,
    `  full replay, events/s        ${rate(measured.replay)}`,
    `  indexing, events/s           ${rate(measured.index)}`,
    `  verify, events/s             ${rate(measured.verify)}`,
    `  verify, rows compared        ${Object.entries(measured.verifiedRows)
      .map(([table, rows]) => `${table} ${show(rows)}`)
      .join(', ')}`,
    `  a past state, ms             ${times(measured.pastStates)}`,
    `  an app's story, ms           ${times(measured.stories)}`,
    `  restart, ms                  ${describe(measured.restartsMs)}`,
    `  heap by quarter, MiB         ${measured.heapMiB.join(', ')}`,
  ].join('\n');
}
