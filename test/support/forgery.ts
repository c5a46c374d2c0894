import { decisionAudits } from '#audit/verify/decision-audits';
import { type Verification, verify } from '#audit/verify/verify';
import type { Event } from '#contracts';
import { genesis, hashOf } from '#runtime/replica/chain';
import type { Commit } from '#runtime/replica/ports';

export interface Forged {
  seq: number;
  verdict: Verification;
  /** The audits that object when none of them stops the others. */
  caughtBy: string[];
}

function objectorsTo(log: Commit[]): string[] {
  const { audits } = decisionAudits();
  const names = log.flatMap(({ events, firstSeq, atMs }) =>
    (JSON.parse(events) as Event[]).flatMap((event, at) =>
      audits
        .filter((audit) => audit.take(event, firstSeq + at, atMs))
        .map((audit) => audit.constructor.name.replace('Audit', '').toLowerCase()),
    ),
  );
  return [...new Set(names)];
}

/** Changes the first event that has the fields of `like`, ends the log with its commit, and hashes that anew. */
export async function forge(commits: Commit[], like: object, change: object): Promise<Forged> {
  const isLike = (event: Record<string, unknown>): boolean =>
    Object.entries(like).every(([field, value]) => event[field] === value);
  for (const [place, commit] of commits.entries()) {
    const events = JSON.parse(commit.events) as Record<string, unknown>[];
    const at = events.findIndex(isLike);
    if (at < 0) continue;
    const row = { ...commit, events: JSON.stringify(events.with(at, { ...events[at], ...change })) };
    const log = [
      ...commits.slice(0, place),
      { ...row, hash: hashOf((commits[place - 1] ?? genesis).hash, row) },
    ];
    return { seq: commit.firstSeq + at, verdict: await verify(log), caughtBy: objectorsTo(log) };
  }
  throw new Error(`The log has no event like ${JSON.stringify(like)}.`);
}
