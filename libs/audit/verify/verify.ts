import type { Event } from '#contracts';
import type { Failure } from '#contracts/wire';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { digestOf } from '#core/cluster/snapshot';
import { endOf, genesis } from '#runtime/replica/chain';
import { flawOf } from '#runtime/replica/follower';
import type { Commit, Position } from '#runtime/replica/ports';
import type { DecisionAudit } from './decision-audit';
import { type DecisionCounts, decisionAudits } from './decision-audits';
import type { Finding, StoredCheck } from './stored/stored-check';

export interface VerifyOptions {
  /** A position inside a commit means that commit's end. */
  at?: number;
  /** The `seq` and `hash` of an earlier verification, kept where the log's writers cannot reach. */
  anchor?: Position;
  /** Of what is stored beside the log, as of the same moment as the commits. */
  checks?: StoredCheck[];
}

export interface Verified extends Position, DecisionCounts {
  ok: true;
  digest: string;
  /** The positions of those that were compared; null if they could not be read. */
  snapshots: number[] | null;
  /** What was found of each table beside the log. */
  stored: Finding[];
}

type VerificationFailure = Failure & {
  error: { seq: number; table?: string; row?: string };
  stored?: Finding[];
};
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

function withFindings(verified: Verified, stored: Finding[]): Verification {
  const failed = stored.find((finding) => finding.status === 'failed');
  if (!failed) {
    const snapshots = stored.find(({ table }) => table === 'snapshots');
    return {
      ...verified,
      snapshots: (snapshots?.status === 'checked' && snapshots.positions) || null,
      stored,
    };
  }
  const { table, row, problem, seq, advice, lasting } = failed;
  const message =
    `In allot.${table}, ${row} ${problem}. The log itself passes. ` +
    (lasting ? advice : `Once you know the cause, run "allot audit repair".${advice ? ` ${advice}` : ''}`);
  return { ok: false, error: { code: 'conflict', message, seq, table, row }, stored };
}

function replay(
  commit: Commit,
  state: Cluster,
  audits: DecisionAudit[],
  checks: StoredCheck[],
): VerificationFailure | undefined {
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
      for (const check of checks) check.take?.(event, state);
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

/** Replays a log from event 1, and checks its chain of hashes, its decisions and what is stored beside it. */
export async function verify(
  commits: AsyncIterable<Commit> | Iterable<Commit>,
  options: VerifyOptions = {},
): Promise<Verification> {
  const { at = Infinity, anchor, checks = [] } = options;
  const state = new Cluster();
  const { audits, counts } = decisionAudits();
  let position = genesis;
  const verified = (): Verified => ({
    ok: true,
    ...position,
    digest: digestOf(state),
    ...counts(),
    snapshots: null,
    stored: [],
  });

  for (const check of checks) await check.reach?.(position, state);
  let result = at === 0 ? verified() : undefined;
  for await (const commit of commits) {
    if (result && position.seq >= (anchor?.seq ?? 0)) break;
    const broken = flawOf(position, commit);
    if (broken) return bad(position.seq + 1, `The log has been changed: ${broken}.`);
    const failure = replay(commit, state, audits, checks) ?? anchorFailure(anchor, commit);
    if (failure) return failure;
    position = endOf(commit);
    for (const check of checks) {
      const comparing = check.reach?.(position, state);
      if (comparing) await comparing;
    }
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
  // These are judged last, so that a fault in one never hides a fault in the log.
  const stored: Finding[] = [];
  for (const check of checks) stored.push(await check.finish({ position, state, whole: !result }));
  return withFindings(result ?? verified(), stored);
}
