import { verify } from '#audit/verify/verify';
import { builtInConfiguration } from '#contracts';
import { endOf, genesis, hashOf } from '#runtime/replica/chain';
import type { Commit } from '#runtime/replica/ports';
import { withTrueVersions } from './true-versions';

export const startMs = Date.UTC(2030, 0, 1);

/** An event, or the seconds since `startMs` at which the following ones happen. */
export type Entry = object | number;

/** A correctly hashed log, with one commit for each event. */
export function forgedLog(entries: Entry[]): Commit[] {
  const commits: Commit[] = [];
  let [end, atMs] = [genesis, startMs];
  const events = withTrueVersions(entries.filter((entry) => typeof entry !== 'number'));
  for (const entry of entries) {
    if (typeof entry === 'number') {
      atMs = startMs + entry * 1000;
      continue;
    }
    const seq = end.seq + 1;
    const row = {
      firstSeq: seq,
      lastSeq: seq,
      atMs,
      writer: 'scheduler' as const,
      events: JSON.stringify([events[end.seq]]),
    };
    commits.push({ ...row, hash: hashOf(end.hash, row) });
    end = endOf(commits.at(-1)!);
  }
  return commits;
}

/** `passes`, or what verify says of the last event. Any earlier one must pass. */
export async function verdictOn(entries: Entry[]): Promise<string> {
  const commits = forgedLog(entries);
  const verdict = await verify(commits);
  if (verdict.ok) return 'passes';
  if (verdict.error.seq !== commits.length)
    throw new Error(`At ${verdict.error.seq}: ${verdict.error.message}`);
  return verdict.error.message;
}

/** Two leaves, `a` and `b`, of equal weight. */
export function configured({
  a = {},
  b = {},
  root = {},
  preemption = {},
  version = 1,
  appExpiry = builtInConfiguration.appExpiry,
} = {}): object {
  const [leaf] = builtInConfiguration.root.queues;
  const queues = [
    { ...leaf, name: 'a', ...a },
    { ...leaf, name: 'b', ...b },
  ];
  const config = {
    ...builtInConfiguration,
    appExpiry,
    preemption: { ...builtInConfiguration.preemption, ...preemption },
    root: { ...builtInConfiguration.root, ...root, queues },
  };
  return { type: 'config.applied', by: 'admin', version, sources: ['native'], changes: [], config };
}

export function registered(capacity: object = { memory: 100 }): object {
  const description = { resources: capacity, capacity, healthy: true, agent: true };
  return { type: 'node.registered', by: 'n1', node: 'n1', description };
}

/** One slot of one container, in `root.a`. Times are seconds since `startMs`. */
export function booked(
  id: string,
  from: number,
  to: number,
  memory: number,
  { definition = {}, ...more }: Record<string, unknown> = {},
): object {
  const [arrivalMs, deadlineMs, resources] = [startMs + from * 1000, startMs + to * 1000, { memory }];
  return {
    type: 'reservation.created',
    by: 'ann',
    reservation: id,
    askedQueue: 'a',
    queue: 'root.a',
    configVersion: 1,
    definition: {
      arrivalMs,
      deadlineMs,
      stages: [{ resources, count: 1, duration: to - from }],
      ...(definition as object),
    },
    slots: [{ startMs: arrivalMs, endMs: deadlineMs, resources, count: 1 }],
    ...more,
  };
}
