import { readExport } from '#audit/verify/export-file';
import { commitsOfExport } from '#audit/verify/export-lines';
import { Refusal } from '#contracts/wire';
import { timeOf } from '#core/views/page';
import { endOf, genesis } from '#runtime/replica/chain';
import { flawOf } from '#runtime/replica/follower';
import type { Commit, Position } from '#runtime/replica/ports';

/** An export's last commit. With `seq`, the hash is an anchor. */
export interface ExportEnd extends Position {
  at: string;
}

export const endText = ({ seq, at }: ExportEnd): string =>
  seq === 0 ? 'position 0, with no events' : `position ${seq}, ${at}`;

/** `-` is standard input. */
export function commitsIn(file: string): AsyncIterable<Commit> {
  return file === '-' ? commitsOfExport(process.stdin) : readExport(file);
}

/** One pass over an export, which checks its chain of hashes. What was read holds only once `finish` has returned. */
export class CheckedExport implements AsyncIterable<Commit> {
  private readonly commits: AsyncIterator<Commit, void>;
  private position = genesis;
  private atMs = 0;

  constructor(
    commits: AsyncIterable<Commit> | Iterable<Commit>,
    private readonly progress?: (seq: number) => void,
  ) {
    this.commits = this.check(commits);
  }

  /** It has no `return`, so that a reader that stops early leaves the rest for `finish`. */
  [Symbol.asyncIterator](): AsyncIterator<Commit, void> {
    return { next: () => this.commits.next() };
  }

  async finish(): Promise<ExportEnd> {
    while (!(await this.commits.next()).done);
    return { ...this.position, at: timeOf(this.atMs) };
  }

  private async *check(commits: AsyncIterable<Commit> | Iterable<Commit>): AsyncGenerator<Commit, void> {
    for await (const commit of commits) {
      const flaw = flawOf(this.position, commit);
      if (flaw) throw new Refusal('invalid', `The log has been changed: ${flaw}.`);
      [this.position, this.atMs] = [endOf(commit), commit.atMs];
      this.progress?.(commit.lastSeq);
      yield commit;
    }
  }
}
