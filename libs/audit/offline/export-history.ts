import { History } from '#audit/history/history';
import { answerAsIndexed } from '#audit/history/questions/answer';
import { type AuditCall, type Body, type Moment, calls, parse } from '#contracts';
import { Refusal } from '#contracts/wire';
import { timeOf } from '#core/views/page';
import type { AsyncReply } from '#runtime/replica/async-reply';
import type { Commit, Logger } from '#runtime/replica/ports';
import { CheckedExport, type ExportEnd, endText } from './checked-export';
import { ExportTables } from './export-tables';

/** Called often. The line is made only if it is shown. */
export type TellProgress = (line: () => string) => void;

/** Whoever holds an export can read all of it. This user may audit under every configuration. */
const reader = 'admin';
const silent: Logger = { info: () => {}, warn: () => {}, error: () => {} };

/** Time stands still at the last commit. */
class EndedHistory extends History {
  override nowMs(): Promise<number> {
    return this.ports.catalog.nowMs();
  }
}

async function index(tables: ExportTables, end: ExportEnd, tell: TellProgress): Promise<History> {
  const history = new EndedHistory({
    log: tables,
    store: tables,
    catalog: tables,
    logger: silent,
    beforeIndexing: (state, event): void => tables.archive(state, event),
  });
  try {
    while (!(await history.catchUp(1))) {
      tables.snapshotIfDue(history.present);
      tell(() => `Indexing the export: ${Math.floor((100 * history.present.seq) / end.seq)}%`);
    }
    if (history.present.seq !== end.seq) throw new Error('a commit has too few or too many events');
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const cause = `The export cannot be replayed near position ${history.present.seq}: ${(error as Error).message}`;
    throw new Refusal('invalid', `${cause}. Check it with "allot audit verify --file".`);
  }
  return history;
}

/** Answers the audit service's calls from an export, with that service's code. */
export class ExportHistory {
  private turn: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly tables: ExportTables,
    private readonly history: History,
    readonly end: ExportEnd,
  ) {}

  /** Reads the commits once, to their end. */
  static async open(
    commits: AsyncIterable<Commit> | Iterable<Commit>,
    tell: TellProgress = (): void => {},
  ): Promise<ExportHistory> {
    const tables = new ExportTables();
    try {
      const checked = new CheckedExport(commits, (seq) =>
        tell(() => `Reading the export: ${seq.toLocaleString('en')} events`),
      );
      for await (const commit of checked) tables.addCommit(commit);
      const end = await checked.finish();
      const history = await index(tables, end, tell);
      let pages = 0;
      history.checkTime = (): void => {
        pages++;
        tell(() => `Replaying the export: ${pages.toLocaleString('en')} pages`);
      };
      return new ExportHistory(tables, history, end);
    } catch (error) {
      tables.close();
      throw error;
    }
  }

  /** Takes a body as it is sent. Calls may overlap, and are answered in turn. */
  ask<Call extends AuditCall>(call: Call, request: unknown): AsyncReply<Call> {
    const reply = this.turn.then(async () => {
      const body = parse(calls[call].body, request) as Body<Call>;
      const bounds: object = body;
      const past = this.checkBounds(bounds);
      const answer = await answerAsIndexed(this.history, call, body, reader);
      return past ? { ...answer, warnings: [...(answer.warnings ?? []), past] } : answer;
    });
    this.turn = reply.catch(() => undefined);
    return reply;
  }

  /** The commits again, from the working files: standard input can be read only once. */
  async *commits(): AsyncGenerator<Commit> {
    for (let seq = 0; seq < this.end.seq;)
      for (const commit of (await this.tables.read({ seq, hash: '' })).commits) {
        seq = commit.lastSeq;
        yield commit;
      }
  }

  close(): void {
    this.tables.close();
  }

  /** Refuses a question that lies wholly past the end, and gives a warning for a period that reaches past it. */
  private checkBounds(body: Partial<Record<'at' | 'from' | 'to', Moment>>): string | undefined {
    const { end } = this;
    const pastEnd = (field: keyof typeof body): string | undefined => {
      const moment = body[field];
      if (!moment || ('seq' in moment ? moment.seq <= end.seq : moment.atMs <= Date.parse(end.at)))
        return undefined;
      const asked = 'seq' in moment ? `position ${moment.seq}` : timeOf(moment.atMs);
      return `${field}: the export ends at ${endText(end)}, before ${asked}`;
    };
    const [start, to] = [pastEnd('at') ?? pastEnd('from'), pastEnd('to')];
    if (start)
      throw new Refusal('not-found', `${start}. Ask about an earlier moment, or get a newer export.`);
    return to && `${to}. The answer stops there.`;
  }
}
