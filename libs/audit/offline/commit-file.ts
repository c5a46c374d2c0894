import type { Commit } from '#runtime/replica/ports';
import { ScratchFile, numberAt, packNumbers } from './scratch-file';

/** A commit's last position and time, the offset of its text, and the lengths of that text's two parts. */
const rowNumbers = 5;
const rowBytes = 8 * rowNumbers;
const rowsAtOnce = 2000;
const pageBytes = 2 ** 20;

/** A log's commits on disk, found by position or time through a table of fixed-width rows. */
export class CommitFile {
  private readonly texts = new ScratchFile();
  private readonly table = new ScratchFile();
  private count = 0;

  add({ events, ...fields }: Commit): void {
    const [head, body] = [Buffer.from(JSON.stringify(fields)), Buffer.from(events)];
    const offset = this.texts.append(head, body);
    this.table.append(packNumbers(fields.lastSeq, fields.atMs, offset, head.length, body.length));
    this.count++;
  }

  holding(seq: number): Commit | undefined {
    const place = this.placeOf(seq);
    return seq >= 1 && place < this.count ? this.commitAt(place) : undefined;
  }

  /** The commits after a position, bounded in number and size. */
  pageAfter(seq: number): { commits: Commit[]; more: boolean } {
    const commits: Commit[] = [];
    let [place, bytes] = [this.placeOf(seq + 1), 0];
    while (place < this.count && commits.length < rowsAtOnce && bytes < pageBytes) {
      const commit = this.commitAt(place++);
      commits.push(commit);
      bytes += commit.events.length;
    }
    return { commits, more: place < this.count };
  }

  /** The commits that hold these ascending positions, each once, bounded in size. */
  pageHolding(seqs: number[]): Commit[] {
    const commits: Commit[] = [];
    let bytes = 0;
    for (const seq of seqs) {
      if (seq <= (commits.at(-1)?.lastSeq ?? 0)) continue;
      const commit = bytes < pageBytes ? this.holding(seq) : undefined;
      if (!commit) break;
      commits.push(commit);
      bytes += commit.events.length;
    }
    return commits;
  }

  /** As `Catalog.seqAt`. It scans the table, since the log's time may have been set back. */
  seqAt(atMs: number, fromSeq: number): number {
    let [seq, latestMs] = [0, -Infinity];
    for (let place = this.placeOf(fromSeq); place < this.count; place += rowsAtOnce) {
      const count = Math.min(rowsAtOnce, this.count - place);
      const rows = this.table.read(place * rowBytes, count * rowBytes);
      for (let first = 0; first < count * rowNumbers; first += rowNumbers) {
        const ms = numberAt(rows, first + 1);
        if (ms <= atMs && ms >= latestMs) [seq, latestMs] = [numberAt(rows, first), ms];
      }
    }
    return seq;
  }

  close(): void {
    this.texts.close();
    this.table.close();
  }

  /** The first row that ends at or after a position. */
  private placeOf(seq: number): number {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (numberAt(this.table.read(middle * rowBytes, 8), 0) < seq) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private commitAt(place: number): Commit {
    const row = this.table.read(place * rowBytes, rowBytes);
    const headBytes = numberAt(row, 3);
    const text = this.texts.read(numberAt(row, 2), headBytes + numberAt(row, 4));
    const fields = JSON.parse(text.toString('utf8', 0, headBytes)) as Omit<Commit, 'events'>;
    return { ...fields, events: text.toString('utf8', headBytes) };
  }
}
