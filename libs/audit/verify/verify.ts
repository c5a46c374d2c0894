import type { Event } from '#contracts';
import type { Failure } from '#contracts/wire';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { digestOf } from '#core/cluster/snapshot';
import { endOf, genesis } from '#runtime/replica/chain';
import { flawOf } from '#runtime/replica/follower';
import type { Commit, Position } from '#runtime/replica/ports';
import type { DecisionCounts } from './decision-audits';
import { DecisionJudge, type Judge, unreplayable } from './decision-judge';
import type { Finding, StoredCheck } from './stored/stored-check';

export interface VerifyOptions {
  /** A position inside a commit means that commit's end. */
  at?: number;
  /** The `seq` and `hash` of an earlier verification, kept where the log's writers cannot reach. */
  anchor?: Position;
  /** Of what is stored beside the log, as of the same moment as the commits. */
  checks?: StoredCheck[];
  /** By default, one on this thread. */
  judge?: Judge;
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

function replay(commit: Commit, state: Cluster, checks: StoredCheck[]): VerificationFailure | undefined {
  let seq = commit.firstSeq;
  try {
    const events = JSON.parse(commit.events) as Event[];
    if (events.length !== commit.lastSeq - commit.firstSeq + 1)
      return bad(seq, `The commit that ends at ${commit.lastSeq} has too few or too many events.`);
    for (const event of events) {
      for (const check of checks) check.take?.(event, state);
      evolve(state, event, commit.atMs);
      seq++;
    }
    return undefined;
  } catch (error) {
    return bad(seq, unreplayable(error as Error));
  }
}

/** Replays a log from event 1, and checks its chain of hashes, its decisions and what is stored beside it. */
export async function verify(
  commits: AsyncIterable<Commit> | Iterable<Commit>,
  options: VerifyOptions = {},
): Promise<Verification> {
  const { at = Infinity, anchor, checks = [], judge = new DecisionJudge() } = options;
  const state = new Cluster();
  let position = genesis;
  let result: Verified | undefined;
  const verified = async (): Promise<Verified> => ({
    ok: true,
    ...position,
    digest: digestOf(state),
    ...(await judge.judgement()).counts,
    snapshots: null,
    stored: [],
  });

  async function follow(): Promise<VerificationFailure | undefined> {
    for (const check of checks) await check.reach?.(position, state);
    if (at === 0) result = await verified();
    for await (const commit of commits) {
      if (result && position.seq >= (anchor?.seq ?? 0)) break;
      const broken = flawOf(position, commit);
      if (broken) return bad(position.seq + 1, `The log has been changed: ${broken}.`);
      if (!(await judge.take(commit))) break;
      const failure = replay(commit, state, checks) ?? anchorFailure(anchor, commit);
      if (failure) return failure;
      position = endOf(commit);
      for (const check of checks) {
        const comparing = check.reach?.(position, state);
        if (comparing) await comparing;
      }
      if (position.seq >= at) result ??= await verified();
    }
    return undefined;
  }

  const failure = await follow();
  const { breach } = await judge.judgement();
  if (breach && breach.seq <= (failure?.error.seq ?? Infinity)) return bad(breach.seq, breach.message);
  if (failure) return failure;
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
  return withFindings(result ?? (await verified()), stored);
}
