import type { CommitMessage, Event } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { snapshotFormat } from '#core/cluster/snapshot';
import { endOf, genesis, hashOf } from './chain';
import { DamagedSnapshot, StorageError } from './errors';
import { loadSnapshot, passOver } from './load-snapshot';
import type { Commit, Log, Logger, Position, SnapshotHead, StateStore, Tail } from './ports';
import { readAhead } from './read-ahead';

/** Says what is wrong with a commit as the one after `previous`, if anything is. */
export function flawOf(previous: Position, commit: Commit): string | undefined {
  if (commit.firstSeq !== previous.seq + 1)
    return `the commit after position ${previous.seq} starts at ${commit.firstSeq}`;
  if (commit.hash === hashOf(previous.hash, commit)) return undefined;
  return `the commit at positions ${commit.firstSeq} to ${commit.lastSeq} does not match its hash`;
}

/** Told of events once they are committed. It must not change the state, which has evolved by all of them. */
export type CommitObserver = (
  events: readonly Event[],
  firstSeq: number,
  atMs: number,
  commits: readonly { writer: string; lastSeq: number }[],
) => void;

/** Called just before the state evolves by the event. */
type Observe = (event: Event, atMs: number) => void;

export function foldCommit(state: Cluster, commit: Commit, observe?: Observe): Event[] {
  const events = JSON.parse(commit.events) as Event[];
  for (const event of events) {
    observe?.(event, commit.atMs);
    evolve(state, event, commit.atMs);
  }
  if (state.seq !== commit.lastSeq)
    throw new Error(`The commit that ends at ${commit.lastSeq} has too few or too many events`);
  return events;
}

/** Whether the log has a commit that ends at this position with this hash. */
export async function isOnChain(store: StateStore, { seq, hash }: Position): Promise<boolean> {
  const commit = seq > 0 ? await store.commitAt(seq) : undefined;
  return seq === 0 ? hash === genesis.hash : commit?.lastSeq === seq && commit.hash === hash;
}

/** A state and its place in the log. */
export class Follower {
  state = new Cluster();
  position = genesis;
  /** False until it is loaded, and whenever the state may hold something that the log does not. */
  consistent = false;
  /** The furthest position that it had reached, when it last found that the log had gone backwards. */
  lost: { seq: number; epoch: number } | undefined;

  constructor(
    private readonly log: Pick<Log, 'read'>,
    private readonly store: StateStore,
    private readonly logger: Logger,
    /** Told of the commits that follow a load, and not of those that a load replays. */
    private readonly onCommit?: CommitObserver,
  ) {}

  /** Starts again from the newest usable snapshot, and catches up: to the end, or to a commit's end. */
  async load(untilSeq = Infinity): Promise<void> {
    [this.consistent, this.state, this.position] = [false, new Cluster(), genesis];
    for (const head of await this.store.snapshots(snapshotFormat)) {
      const state = head.seq <= untilSeq ? await this.restore(head) : undefined;
      if (!state) continue;
      [this.state, this.position] = [state, { seq: head.seq, hash: head.hash }];
      break;
    }
    const from = this.position.seq;
    await this.catchUp(untilSeq);
    this.consistent = true;
    this.logger.info({ snapshot: from, seq: this.position.seq }, 'Loaded the state');
  }

  /** The database reads each page while the one before is folded. */
  async catchUp(untilSeq = Infinity, observe?: Observe): Promise<void> {
    let reading = this.position.seq < untilSeq ? this.log.read(this.position) : undefined;
    while (reading) {
      const { onChain, commits, more } = await reading;
      const last = commits.at(-1);
      const end = last ? endOf(last) : this.position;
      reading = more && end.seq < untilSeq ? readAhead(() => this.log.read(end)) : undefined;
      try {
        this.fold({ onChain, commits: commits.filter(({ lastSeq }) => lastSeq <= untilSeq) }, observe);
      } catch (error) {
        // The log takes one call at a time.
        await Promise.allSettled([reading]);
        throw error;
      }
    }
  }

  fold({ onChain, commits }: Pick<Tail, 'onChain' | 'commits'>, observe?: Observe): void {
    const onCommit = this.consistent ? this.onCommit : undefined;
    this.changing(() => {
      if (!onChain) {
        this.lost = { seq: this.position.seq, epoch: this.state.epoch };
        throw new StorageError(
          `The log went backwards: it no longer has the commit that ended at position ${this.position.seq}`,
        );
      }
      for (const commit of commits) {
        const flaw = flawOf(this.position, commit);
        if (flaw) throw new StorageError(`The log has been changed: ${flaw}`);
        const events = foldCommit(this.state, commit, observe);
        this.position = endOf(commit);
        onCommit?.(events, commit.firstSeq, commit.atMs, [commit]);
      }
    });
  }

  /** Folds a commit that came by the bus. False if it is not the next one and must be read from the log. */
  hear({ seq, lastSeq, at, writer, previousHash, hash, events }: CommitMessage): boolean {
    if (lastSeq <= this.position.seq) return true;
    if (seq !== this.position.seq + 1 || previousHash !== this.position.hash || !events) return false;
    this.changing(() => {
      const atMs = Date.parse(at);
      for (const event of events) evolve(this.state, event, atMs);
      this.position = { seq: this.state.seq, hash };
      this.onCommit?.(events, seq, atMs, [{ writer, lastSeq }]);
    });
    return true;
  }

  private changing(change: () => void): void {
    const wasConsistent = this.consistent;
    this.consistent = false;
    change();
    this.consistent = wasConsistent;
  }

  private async restore(head: SnapshotHead): Promise<Cluster | undefined> {
    const { store, logger } = this;
    if (await isOnChain(store, head)) return loadSnapshot(store, logger, head);
    await passOver(
      store,
      logger,
      head,
      new DamagedSnapshot('the log has no commit with its position and hash'),
    );
    return undefined;
  }
}
