import type { Event } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { endOf, genesis } from '#runtime/replica/chain';
import { StorageError } from '#runtime/replica/errors';
import { Follower, flawOf, isOnChain } from '#runtime/replica/follower';
import type { Commit, Position } from '#runtime/replica/ports';
import { type Note, type SubjectKind, indexFormat, noteSubjects, subjectKinds } from './keys';
import type { QuestionPorts, IndexRow } from './ports';
import { packPositions } from './positions';
import { RecentUsage } from './usage/recent-usage';

/** Longer runs make fewer rows, and each row longer to read. */
const runEvents = 100_000;

export const keyOf = (kind: SubjectKind, name: string): string => `${kind} ${name}`;

/** The positions under each key, for the commits since the index was last written. */
class Run {
  private readonly byKind = Object.fromEntries(
    subjectKinds.map((kind) => [kind, new Map<string, number[]>()]),
  );
  private seq = 0;

  fold(state: Cluster, commit: Commit, usage: RecentUsage, before?: QuestionPorts['beforeIndexing']): void {
    for (const event of JSON.parse(commit.events) as Event[]) {
      this.seq = state.seq + 1;
      before?.(state, event);
      noteSubjects(state, event, this.note);
      usage.observe(event, commit.atMs);
      evolve(state, event, commit.atMs);
    }
  }

  rows(): IndexRow[] {
    return subjectKinds.flatMap((kind) =>
      [...this.byKind[kind]!].map(([name, seqs]) => ({
        key: keyOf(kind, name),
        lastSeq: seqs.at(-1)!,
        positions: packPositions(seqs),
      })),
    );
  }

  private readonly note: Note = (kind, name) => {
    const names = this.byKind[kind]!;
    const seqs = names.get(name);
    if (!seqs) names.set(name, [this.seq]);
    else if (seqs[seqs.length - 1] !== this.seq) seqs.push(this.seq);
  };
}

/** Follows the log and indexes it. It keeps a state, since an event does not name all that it is about. */
export class Indexer {
  /** Of the events that it has indexed since its state last moved in another way. */
  recentUsage: RecentUsage | undefined;
  private readonly follower: Follower;

  constructor(private readonly ports: QuestionPorts) {
    this.follower = new Follower(ports.log, ports.store, ports.logger);
  }

  /** As of the last call to `catchUp`. */
  get state(): Cluster {
    return this.follower.state;
  }

  /** Indexes all that was committed before the call, or about `maxEvents` of it. False if there is more. */
  async catchUp(maxEvents = Infinity): Promise<boolean> {
    for (let done = 0; done < maxEvents; done += runEvents) {
      if (!(await this.isInStep())) await this.moveTo(await this.usableHead());
      if (await this.indexRun()) return true;
    }
    return false;
  }

  /** For a standby: comes up to where the index ends, and writes nothing. */
  async followIndex(): Promise<void> {
    const head = await this.ports.catalog.indexHead();
    if (head && (await isOnChain(this.ports.store, head))) await this.moveTo(head);
  }

  private async moveTo({ seq }: Position): Promise<void> {
    const { follower } = this;
    const { consistent: sound, position } = follower;
    const isBefore = sound && position.seq <= seq && (await isOnChain(this.ports.store, position));
    this.recentUsage = undefined;
    await (isBefore ? follower.catchUp(seq) : follower.load(seq));
  }

  /** Another copy of the service may have moved the index, or an operator emptied it. */
  private async isInStep(): Promise<boolean> {
    const { consistent: sound, position } = this.follower;
    if (!sound) return false;
    const head = (await this.ports.catalog.indexHead()) ?? { ...genesis, format: indexFormat };
    return head.format === indexFormat && head.seq === position.seq && head.hash === position.hash;
  }

  /** An index of another format, or of a log that has since been restored, is thrown away. */
  private async usableHead(): Promise<Position> {
    const { catalog, store } = this.ports;
    const head = await catalog.indexHead();
    if (head?.format === indexFormat && (await isOnChain(store, head))) return head;
    if (head) await catalog.clearIndex();
    return genesis;
  }

  private async indexRun(): Promise<boolean> {
    const { follower, ports } = this;
    const [from, run] = [follower.position.seq, new Run()];
    const usage = (this.recentUsage ??= new RecentUsage(follower.state));
    let more = true;
    follower.consistent = false;
    while (more && follower.position.seq < from + runEvents) {
      const tail = await ports.log.read(follower.position);
      if (!tail.onChain) return false;
      for (const commit of tail.commits) {
        const flaw = flawOf(follower.position, commit);
        if (flaw) throw new StorageError(`The log has been changed: ${flaw}`);
        run.fold(follower.state, commit, usage, ports.beforeIndexing);
        follower.position = endOf(commit);
      }
      more = tail.more;
    }
    const head = { ...follower.position, format: indexFormat };
    follower.consistent = head.seq === from || (await ports.catalog.extendIndex(from, head, run.rows()));
    return follower.consistent && !more;
  }
}
