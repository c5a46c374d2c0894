import { Cluster, digestOf } from '#lib/cluster';
import { type Commit, type Position, endOf, flawOf, foldCommit, genesis } from '#lib/replica';
import type { Failure } from '#lib/wire';

export interface VerifyOptions {
  /** A position inside a commit means that commit's end. */
  at?: number;
  /** The `seq` and `hash` of an earlier verification, kept where the log's writers cannot reach. */
  anchor?: Position;
}

export type Verification = ({ ok: true; digest: string } & Position) | (Failure & { error: { seq: number } });

function bad(seq: number, message: string, code: Failure['error']['code'] = 'conflict'): Verification {
  return { ok: false, error: { code, message, seq } };
}

function anchorFlaw(anchor: Position, reached: Position): string | undefined {
  if (reached.seq === anchor.seq && reached.hash === anchor.hash) return undefined;
  return `The log does not have the anchor's hash at position ${anchor.seq}: it has been rewritten at or before it.`;
}

/** Replays a log from event 1, checking its chain of hashes. It trusts no snapshot. */
export async function verify(
  commits: AsyncIterable<Commit> | Iterable<Commit>,
  options: VerifyOptions = {},
): Promise<Verification> {
  const { at = Infinity, anchor } = options;
  const state = new Cluster();
  let position = genesis;
  let result: Verification | undefined =
    at === 0 ? { ok: true, ...position, digest: digestOf(state) } : undefined;
  for await (const commit of commits) {
    if (result && position.seq >= (anchor?.seq ?? 0)) break;
    const flaw = flawOf(position, commit);
    if (flaw) return bad(position.seq + 1, `The log has been changed: ${flaw}.`);
    try {
      foldCommit(state, commit);
    } catch (error) {
      return bad(
        Math.min(commit.lastSeq, Math.max(commit.firstSeq, state.seq)),
        `${(error as Error).message}.`,
      );
    }
    position = endOf(commit);
    const rewritten =
      anchor && commit.firstSeq <= anchor.seq && anchor.seq <= commit.lastSeq && anchorFlaw(anchor, position);
    if (rewritten) return bad(anchor.seq, rewritten);
    if (position.seq >= at) result ??= { ok: true, ...position, digest: digestOf(state) };
  }

  if (anchor && position.seq < anchor.seq) {
    return bad(
      position.seq + 1,
      `The log ends at position ${position.seq}, before the anchor at ${anchor.seq}: it has been shortened.`,
    );
  }
  if (result) return result;
  if (at !== Infinity) return bad(at, `The log ends at position ${position.seq}, before ${at}.`, 'not-found');
  return { ok: true, ...position, digest: digestOf(state) };
}
