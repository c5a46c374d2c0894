import type { ContainerView, Event } from '#contracts';
import type { Writer } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import { evolve } from '#core/cluster/evolve/evolve';
import { endOf, hashOf } from './chain';
import { heapBytes } from './heap';
import { type Notice, noticeOf } from './notices';
import type { ArchivedApp, Batch, Clock, PayloadRow, Position } from './ports';

/** Of the ids that a request named and that are not in memory, the ones that the archive has. */
export type Archived = ReadonlyMap<string, ArchivedApp>;

/** One decision may go past it, and is never split. */
const maxBytes = 512 * 1024;

/** The events of one batch, with the rows that are written beside them. */
export class Transaction implements Draft {
  /** The position before its first event. */
  readonly startSeq: number;
  readonly heapBytes = heapBytes;
  readonly events: Event[] = [];
  readonly notices: Notice[] = [];
  private readonly runs: { writer: Writer; events: string[] }[] = [];
  private readonly beside: Omit<Batch, 'commits'> = { payloads: [], apps: [], containers: [] };
  private writer: Writer = 'scheduler';
  private bytes = 0;
  private bytesAllowed = maxBytes;
  private untilMs = 0;

  constructor(
    readonly state: Cluster,
    readonly nowMs: number,
    readonly archived: Archived,
    private readonly clock: Pick<Clock, 'now'>,
    /** Observers have been told of the log up to here. */
    readonly observedSeq: number = state.seq,
  ) {
    this.startSeq = state.seq;
  }

  /** Begins the batch after this one, under the same hold of the lock. */
  next(archived: Archived): Transaction {
    return new Transaction(this.state, this.nowMs, archived, this.clock, this.observedSeq);
  }

  /** Whether it is time to commit rather than decide more. */
  get full(): boolean {
    return this.bytes >= this.bytesAllowed || this.clock.now() > this.untilMs;
  }

  /** Starts a stretch of deciding that may take this long, and fill this part of the transaction. */
  allow(timeMs: number, part: number): void {
    this.untilMs = this.clock.now() + timeMs;
    this.bytesAllowed = maxBytes * part;
  }

  writeAs(writer: Writer): void {
    this.writer = writer;
  }

  emit(event: Event): number {
    const text = JSON.stringify(event);
    const notice = noticeOf(this.state, event, text, this.writer);
    evolve(this.state, event, this.nowMs);
    if (notice) this.notices.push(notice);
    this.events.push(event);
    const run = this.runs.at(-1);
    if (run?.writer === this.writer) run.events.push(text);
    else this.runs.push({ writer: this.writer, events: [text] });
    this.bytes += text.length;
    return this.state.seq;
  }

  keep(payloads: PayloadRow[]): void {
    for (const payload of payloads) {
      this.beside.payloads.push(payload);
      this.bytes += payload.body.length;
    }
  }

  erase(app: string): void {
    (this.beside.erased ??= []).push(app);
  }

  archive(apps: ArchivedApp[], containers: ContainerView[]): void {
    this.beside.apps.push(...apps);
    this.beside.containers.push(...containers);
  }

  /** Each run of one writer's events becomes one commit. */
  seal(from: Position): Batch {
    let previous = from;
    const commits = this.runs.map(({ writer, events }) => {
      const [firstSeq, lastSeq] = [previous.seq + 1, previous.seq + events.length];
      const row = { firstSeq, lastSeq, atMs: this.nowMs, writer, events: `[${events.join()}]` };
      const commit = { ...row, hash: hashOf(previous.hash, row) };
      previous = endOf(commit);
      return commit;
    });
    return { commits, ...this.beside };
  }
}

/** One query for all the ids of a batch, and none while the archive is empty. */
export async function lookUpArchived(
  state: Cluster,
  ids: string[],
  fetch: (ids: string[]) => Promise<ArchivedApp[]>,
): Promise<Archived> {
  const absent = state.retiredThrough === 0 ? [] : ids.filter((id) => !state.apps.has(id));
  const found = absent.length > 0 ? await fetch(absent) : [];
  return new Map(found.map((entry) => [entry.app.id, entry]));
}
