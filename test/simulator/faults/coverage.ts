import type { EventType } from '#contracts';
import { propertyNames } from '../checker/fairness/fairness-checker';

/** Faults tied to one step of a commit, or of an agent. Once armed, each hits the next process that reaches that step. */
export const faultPoints = [
  'crash holding the lock',
  'pause holding the lock',
  'crash after a commit',
  'pause after a commit',
  'failed commit that landed',
  'failed commit that lands late',
  'failed commit that did not land',
  'agent crash before an action',
  'agent crash after an action',
  'agent crash awaiting an answer',
] as const;
export type FaultPoint = (typeof faultPoints)[number];

/** What may befall a commit. */
export const commitFaults = [
  'crash before a commit',
  'pause before a commit',
  'crash after a commit',
  'pause after a commit',
  'failed commit that landed',
  'failed commit that lands late',
  'failed commit that did not land',
] as const;
export type CommitFault = (typeof commitFaults)[number];

/** Where batches overlap, each may hit a commit that has a batch decided on top of it, or the last of the hold. */
export const overlapFaults = {
  under: commitFaults.map((fault) => `${fault}, under the next batch` as const),
  last: commitFaults.map((fault) => `${fault}, ending an overlap` as const),
};

/** Faults that count once each. A period of message faults counts once for every message that it affects. */
export const singleFaults = [
  ...faultPoints,
  'crash',
  'pause',
  'orderly stop',
  'broken connection',
  'database outage',
  'slow database',
  'clock step',
  'bus outage',
  'node reboot',
  'node silence',
  'agent crash',
  'agent restart',
  'agent interrupt',
] as const;

const faultKinds = [
  ...singleFaults,
  ...overlapFaults.under,
  ...overlapFaults.last,
  'lost message',
  'late message',
  'repeated message',
] as const;
export type FaultKind = (typeof faultKinds)[number];

/** Signs that the faults had consequences, and that the checks had something to check. */
const observations = [
  'command',
  'repeated request',
  'refusal',
  'reply checked',
  'batch decided during a commit',
  'overlap with a writer waiting',
  'digest compared',
  'events compared',
  'seat taken over',
  'request dropped by a deposed copy',
  'start from a snapshot',
  'container started',
  'job adopted',
  'stray process',
  'exit before a withdrawn deadline',
  'exit after a withdrawn deadline',
  'gang grant',
  'device grant',
  'master grant',
  'partition grant',
] as const;
export type Observation = (typeof observations)[number];

/** Whether the runs must reach each type of event. The others are no part of scheduling, or need far larger apps. */
// prettier-ignore
const mustOccur: Record<EventType, boolean> = {
  'budget.opened': true, 'budget.carried': true, 'budget.reached': true, 'budget.renewed': false,
  'config.applied': true, 'queue.created': true, 'queue.removed': true, 'history.retired': true,
  'node.registered': true, 'node.changed': true, 'node.assigned': true, 'node.draining': true, 'node.drained': true,
  'node.revived': true, 'node.silent': true, 'node.lost': true, 'node.removed': true,
  'maintenance.planned': true, 'maintenance.started': true, 'maintenance.ended': true,
  'app.submitted': true, 'app.admitted': true, 'app.updated': true, 'app.ended': true,
  'task.added': true, 'task.changed': true, 'task.waiting': true, 'retry.due': true, 'hold.placed': true, 'hold.ended': true,
  'limit.held': true, 'limit.released': true,
  'container.granted': true, 'container.stopping': true, 'container.ended': true,
  'container.warned': true, 'container.spared': true, 'container.stuck': true,
  'preemption.proposed': true, 'preemption.accepted': true, 'preemption.rejected': true, 'preemption.withdrawn': true,
  'room.reserved': true, 'room.released': true, 'reservation.created': true, 'reservation.updated': true,
  'reservation.started': true, 'reservation.recurred': true, 'reservation.ended': true,
  'rules.changed': true, 'clock.stepped': true, 'clock.set': false,
  'task.ready': false,
  'app.paused': false, 'app.resumed': false,
  'container.entered': false,
  'container.idle': false, 'container.cleared': false, 'gpus.measured': false,
  'app.erased': false, 'credential.issued': false, 'credential.revoked': false, 'log.restored': false,
};
const eventTypes = Object.entries(mustOccur).flatMap(([type, must]) => (must ? type : []));

/** How often each fault, observation and type of event occurred. A property counts once for each seed. */
export type Coverage = Record<string, number>;

export function addTo(sum: Coverage, coverage: Coverage): void {
  for (const [name, count] of Object.entries(coverage)) sum[name] = (sum[name] ?? 0) + count;
}

/** What the runs should have met, and have not. */
export function unseenIn(coverage: Coverage): string[] {
  return [...faultKinds, ...observations, ...propertyNames, ...eventTypes].filter((name) => !coverage[name]);
}

export function formatCoverage(coverage: Coverage): string {
  const section = (title: string, names: readonly string[]): string =>
    `${title}: ${names.map((name) => `${name} ${coverage[name] ?? 0}`).join(', ')}`;
  const types = Object.keys(coverage).filter((name) => name.includes('.'));
  return [
    section('Faults', faultKinds),
    section('Events', types.sort()),
    section('Seen', observations),
    section('Seeds in which each property applied', propertyNames),
  ].join('\n\n');
}
