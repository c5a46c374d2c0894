import type { LoggedEvent, Moment } from '#contracts';
import { Refusal } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { systemClock } from '#runtime/nest/system-clock';
import { endOf, genesis } from '#runtime/replica/chain';
import type { Follower } from '#runtime/replica/follower';
import { LogTime } from '#runtime/replica/log-time';
import type { Clock, Position } from '#runtime/replica/ports';
import { Indexer, keyOf } from './indexer';
import type { SubjectKind } from './keys';
import { Past } from './past';
import type { QuestionPorts } from './ports';
import { unpackPositions } from './positions';
import { type Subjects, eventsAt, search } from './search';
import type { RecentUsage } from './usage/recent-usage';

/** Answers questions about the whole log. Ask one at a time, each after `catchUp`. */
export class History {
  /** Called before each stretch of a replay, which it stops by throwing. */
  checkTime = (): void => {};
  private readonly indexer: Indexer;
  private readonly past: Past;
  private readonly time: LogTime;

  constructor(
    readonly ports: QuestionPorts,
    private readonly clock: Clock = systemClock,
  ) {
    this.time = new LogTime(clock);
    this.indexer = new Indexer(ports);
    this.past = new Past(ports, () => this.checkTime());
  }

  get present(): Cluster {
    return this.indexer.state;
  }

  /** Up to the present. */
  get recentUsage(): RecentUsage | undefined {
    return this.indexer.recentUsage;
  }

  async catchUp(maxEvents?: number): Promise<boolean> {
    const isLevel = await this.indexer.catchUp(maxEvents);
    // A step of the database's clock shows only against an earlier reading.
    if (isLevel && this.time.estimate(this.present) === undefined) await this.nowMs();
    return isLevel;
  }

  followIndex(): Promise<void> {
    return this.indexer.followIndex();
  }

  /** The last position of a moment: a time means the last commit at or before it. */
  async seqOf(moment: Moment, field = 'at'): Promise<number> {
    const { seq, clock } = this.present;
    if ('atMs' in moment) {
      // A time that the log has been set back over means its later passing.
      const setting = clock.settings.findLast(({ atMs }) => atMs <= moment.atMs);
      return Math.min(seq, await this.ports.catalog.seqAt(moment.atMs, setting?.seq));
    }
    if (moment.seq <= seq) return moment.seq;
    throw new Refusal('not-found', `${field}: the log ends at position ${seq}, before ${moment.seq}.`);
  }

  /** A position inside a commit means that commit's end. The state is good until the next call. */
  async stateAt(moment: Moment): Promise<{ state: Cluster; nowMs: number }> {
    const end = await this.endOfCommitAt(await this.seqOf(moment));
    const state = end.seq === this.present.seq ? this.present : (await this.past.at(end)).state;
    return { state, nowMs: 'atMs' in moment ? moment.atMs : state.atMs };
  }

  /** A follower at a position, for replaying from there. The next call reuses it from wherever it was left. */
  async followerAt(seq: number): Promise<Follower> {
    return this.past.at(await this.endOfCommitAt(seq));
  }

  events(subjects: Subjects, fromSeq = 1, toSeq = Infinity): AsyncGenerator<LoggedEvent> {
    return search(this.ports.catalog, subjects, Math.max(1, fromSeq), Math.min(toSeq, this.present.seq));
  }

  /** Whether the log has any event about this subject. */
  async knows(kind: SubjectKind, name: string): Promise<boolean> {
    return (await this.ports.catalog.indexRows(keyOf(kind, name), 1, 1)).length > 0;
  }

  /** The position of the first event about this subject, from the index alone. */
  async firstAbout(kind: SubjectKind, name: string): Promise<number | undefined> {
    const [row] = await this.ports.catalog.indexRows(keyOf(kind, name), 1, 1);
    return row && unpackPositions(row.lastSeq, row.positions)[0];
  }

  /** The time that a commit would get now. */
  async nowMs(): Promise<number> {
    const { clock, ports, present } = this;
    const reading = {
      askedMs: clock.now(),
      databaseMs: await ports.catalog.nowMs(),
      answeredMs: clock.now(),
    };
    return Math.max(present.atMs, this.time.at(present, reading));
  }

  /** The events at these positions. Positions that the log does not have are left out. */
  async eventsAt(seqs: Iterable<number>): Promise<Map<number, LoggedEvent>> {
    const found = new Map<number, LoggedEvent>();
    const wanted = [...new Set(seqs)].filter((seq) => seq > 0).sort((a, b) => a - b);
    for await (const event of eventsAt(this.ports.catalog, wanted)) found.set(event.seq, event);
    return found;
  }

  private async endOfCommitAt(seq: number): Promise<Position> {
    const commit = seq > 0 ? await this.ports.store.commitAt(seq) : undefined;
    return commit ? endOf(commit) : genesis;
  }
}
