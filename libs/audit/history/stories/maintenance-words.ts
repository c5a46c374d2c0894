import type { MaintenanceEvent, MaintenancePlanned } from '#contracts';
import { formatInstances } from '#core/resources/instances';
import { durationText, saying } from './wording';

const isoOf = (atMs: number): string => new Date(atMs).toISOString();

const targetOf = ({ devices }: Pick<MaintenancePlanned, 'devices'>): string =>
  devices ? ` of ${formatInstances(devices)}` : '';

/** `plan` is that of the event's window, if the story has it. */
export function maintenanceWords(
  event: MaintenanceEvent,
  plan: Pick<MaintenancePlanned, 'devices'> = {},
): string {
  switch (event.type) {
    case 'maintenance.planned': {
      const { by, startMs, untilMs, timeout, reason } = event;
      const terms = [
        startMs === undefined
          ? `ordered maintenance${targetOf(event)} at once`
          : `planned maintenance${targetOf(event)} for ${isoOf(startMs)}`,
        untilMs === undefined ? [] : `until ${isoOf(untilMs)}`,
        timeout === undefined ? [] : `with a timeout of ${durationText(timeout * 1000)}`,
      ];
      return `User ${by} ${terms.flat().join(', ')}${saying(reason)}.`;
    }
    case 'maintenance.started':
      return `The maintenance${targetOf(plan)} began.`;
    case 'maintenance.ended': {
      const which = `maintenance${targetOf(event)}${event.startMs === undefined ? '' : ` that was planned for ${isoOf(event.startMs)}`}`;
      if (event.reason === 'over') return `The ${which} came to its end.`;
      return event.reason === 'replaced'
        ? `That replaced the earlier ${which}.`
        : `User ${event.by} called off the ${which}.`;
    }
  }
}
