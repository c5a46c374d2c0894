/** Faults that wait for the next process to reach their moment. */
export const ambushes = [
  'crash holding the lock',
  'pause holding the lock',
  'crash after a commit',
  'pause after a commit',
  'failed commit that landed',
  'failed commit that lands late',
  'failed commit that did not land',
] as const;
export type Ambush = (typeof ambushes)[number];

/** Each of these counts once, where a spell of bad weather counts for every message that it touches. */
export const blows = [
  ...ambushes,
  'crash',
  'pause',
  'orderly stop',
  'broken connection',
  'database outage',
  'slow database',
  'bus outage',
  'node reboot',
  'node silence',
] as const;

export const faultKinds = [...blows, 'lost message', 'late message', 'repeated message'] as const;
export type Fault = (typeof faultKinds)[number];

/** What shows that the faults had consequences, and that the checks had something to judge. */
export const sightings = [
  'command',
  'repeated request',
  'refusal',
  'reply checked',
  'digest compared',
  'seat taken over',
  'request dropped by a deposed copy',
  'start from a snapshot',
  'container started',
  'gang grant',
  'device grant',
  'master grant',
  'partition grant',
] as const;
export type Sighting = (typeof sightings)[number];

/** How often each fault, sighting and type of event occurred. */
export type Tally = Record<string, number>;

export function addTo(sum: Tally, tally: Tally): void {
  for (const [name, count] of Object.entries(tally)) sum[name] = (sum[name] ?? 0) + count;
}

export function formatTally(tally: Tally): string {
  const section = (title: string, names: readonly string[]): string =>
    `${title}: ${names.map((name) => `${name} ${tally[name] ?? 0}`).join(', ')}`;
  const types = Object.keys(tally).filter((name) => name.includes('.'));
  return [section('Faults', faultKinds), section('Events', types.sort()), section('Seen', sightings)].join(
    '\n\n',
  );
}
