import type { Event } from '#contracts';
import type { Failure } from '#contracts/wire';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { digestOf } from '#core/cluster/snapshot';
import { endOf, genesis } from '#runtime/replica/chain';
import { flawOf } from '#runtime/replica/follower';
import type { Commit, Position } from '#runtime/replica/ports';
import type { DecisionAudit } from './decision-audit';
import { GrantAudit } from './grants/grant-audit';
import { ClockAudit } from './preemptions/clock-audit';
import { EndAudit } from './preemptions/end-audit';
import { PreemptionAudit } from './preemptions/preemption-audit';
import { ReservationAudit } from './reservations/reservation-audit';
import { type KeptSnapshot, SnapshotCheck } from './snapshot-check';

export interface VerifyOptions {
  /** A position inside a commit means that commit's end. */
  at?: number;
  /** The `seq` and `hash` of an earlier verification, kept where the log's writers cannot reach. */
  anchor?: Position;
  /** Read before the commits, so that none is newer than the log's end. */
  snapshots?: KeptSnapshot[];
}

export interface Verified extends Position {
  ok: true;
  digest: string;
  /** How many were checked. */
  grants: number;
  /** The positions of those that were compared; null if they could not be read. */
  snapshots: number[] | null;
}

type VerificationFailure = Failure & { error: { seq: number } };
export type Verification = Verified | VerificationFailure;

function bad(seq: number, message: string, code: Failure['error']['code'] = 'conflict'): VerificationFailure {
  return { ok: false, error: { code, message, seq } };
}

function anchorFailure(anchor: Position | undefined, commit: Commit): VerificationFailure | undefined {
  if (!anchor || anchor.seq < commit.firstSeq || anchor.seq > commit.lastSeq) return undefined;
  if (commit.lastSeq === anchor.seq && commit.hash === anchor.hash) return undefined;
  return bad(
    anchor.seq,
    `The log does not have the anchor's hash at position ${anchor.seq}: it has been rewritten at or before it.`,
  );
}

function snapshotFailure({ mismatches: [first, ...others] }: SnapshotCheck): VerificationFailure | undefined {
  if (!first) return undefined;
  const more = others.length > 0 ? ` Those at ${others.map(({ seq }) => seq).join(', ')} fail too.` : '';
  return bad(
    first.seq,
    `The snapshot at position ${first.seq} ${first.problem}.${more} The log itself passes. ` +
      'Once you know the cause, delete what failed from allot.snapshots and restart the services.',
  );
}

function replay(commit: Commit, state: Cluster, audits: DecisionAudit[]): VerificationFailure | undefined {
  let seq = commit.firstSeq;
  try {
    const events = JSON.parse(commit.events) as Event[];
    if (events.length !== commit.lastSeq - commit.firstSeq + 1)
      return bad(seq, `The commit that ends at ${commit.lastSeq} has too few or too many events.`);
    for (const event of events) {
      for (const audit of audits) {
        const breach = audit.take(event, seq, commit.atMs);
        if (breach) return bad(seq, breach);
      }
      evolve(state, event, commit.atMs);
      seq++;
    }
    return undefined;
  } catch (error) {
    const { name, message, stack } = error as Error;
    if (name === 'Error' || name === 'SyntaxError')
      return bad(seq, `The event cannot be replayed: ${message}.`);
    // A forged event that lacks a field throws the same TypeError as a fault of ours, and must not pass.
    return bad(
      seq,
      `The event cannot be replayed. Either it is malformed, or this is a fault in Allot: ${stack}`,
    );
  }
}

/** Replays a log from event 1, and checks its chain of hashes, its grants and its snapshots. */
export async function verify(
  commits: AsyncIterable<Commit> | Iterable<Commit>,
  options: VerifyOptions = {},
): Promise<Verification> {
  const { at = Infinity, anchor, snapshots } = options;
  const [state, audit, check] = [new Cluster(), new GrantAudit(), new SnapshotCheck(snapshots ?? [])];
  const reservations = new ReservationAudit(audit.ledger);
  const ends = new EndAudit(audit.ledger, reservations);
  const preemptions = new PreemptionAudit(audit.ledger, reservations, ends);
  // These read the ledger as it was before the event, so they go before the audit that keeps it.
  const audits: DecisionAudit[] = [new ClockAudit(), preemptions, ends, reservations, audit];
  let position = genesis;
  const verified = (): Verified => ({
    ok: true,
    ...position,
    digest: digestOf(state),
    grants: audit.grants,
    snapshots: snapshots ? [...check.matched] : null,
  });

  check.reach(position, state);
  let result = at === 0 ? verified() : undefined;
  for await (const commit of commits) {
    if (result && position.seq >= (anchor?.seq ?? 0)) break;
    const broken = flawOf(position, commit);
    if (broken) return bad(position.seq + 1, `The log has been changed: ${broken}.`);
    const failure = replay(commit, state, audits) ?? anchorFailure(anchor, commit);
    if (failure) return failure;
    position = endOf(commit);
    check.reach(position, state);
    if (position.seq >= at) result ??= verified();
  }

  if (anchor && position.seq < anchor.seq) {
    return bad(
      position.seq + 1,
      `The log ends at position ${position.seq}, before the anchor at ${anchor.seq}: it has been shortened.`,
    );
  }
  if (!result && at !== Infinity)
    return bad(at, `The log ends at position ${position.seq}, before ${at}.`, 'not-found');
  if (!result) check.end(position);
  // Snapshots are judged last, so that a fault in one never hides a fault in the log.
  return snapshotFailure(check) ?? result ?? verified();
}
