import { AccessAudit } from '#audit/verify/access/access-audit';
import type { DecisionAudit } from '#audit/verify/decision-audit';
import { GrantAudit } from '#audit/verify/grants/grant-audit';
import { PlacingAudit } from '#audit/verify/placing/placing-audit';
import { type Verification, verify } from '#audit/verify/verify';
import type { Event } from '#contracts';
import { genesis, hashOf } from '#runtime/replica/chain';
import type { Commit } from '#runtime/replica/ports';

export interface Forged {
  seq: number;
  verdict: Verification;
  /** The audits that object when each reads the log alone. */
  caughtBy: string[];
}

function objects(audit: DecisionAudit, log: Commit[]): boolean {
  return log.some(({ events, firstSeq, atMs }) =>
    (JSON.parse(events) as Event[]).some((event, at) => audit.take(event, firstSeq + at, atMs)),
  );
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
    const audits = { grants: new GrantAudit(), placing: new PlacingAudit(), access: new AccessAudit() };
    const caughtBy = Object.entries(audits).flatMap(([name, audit]) => (objects(audit, log) ? name : []));
    return { seq: commit.firstSeq + at, verdict: await verify(log), caughtBy };
  }
  throw new Error(`The log has no event like ${JSON.stringify(like)}.`);
}
