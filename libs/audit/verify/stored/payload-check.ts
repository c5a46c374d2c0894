import type { Event, TaskRecord } from '#contracts';
import { quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Session } from '#runtime/postgres/session';
import { PayloadKey } from '#runtime/replica/payload-key';
import type { PayloadRow } from '#runtime/replica/ports';
import { BadRows, type Finding, type ReplayEnd, type StoredCheck, type StoredData } from './stored-check';

const table = 'payloads';
const [lookupsAtOnce, bodiesAtOnce] = [5000, 100];
const advice =
  'The log has only the hashes of payloads, so no repair can build one again. Copy the row from a backup, or kill ' +
  'the app, run "allot erase" on it and submit it again. Delete a row that the log does not know.';
const keyAdvice = 'Copy the key from a backup, and restart the scheduler.';

/** A payload as the log names it. */
interface Named {
  hash: string;
  app: string;
  seq: number;
  /** An ended app's payloads may have been erased. */
  live: boolean;
}

/** Reads the whole log once more, so it is asked only when the counts show that there is such a row. */
const unknownSql = `
  SELECT hash FROM allot.payloads
  EXCEPT SELECT split_part(piece, '"', 1) FROM allot.commits, unnest((string_to_array(events, '"payload":"'))[2:]) piece
  ORDER BY 1 LIMIT 1`;

/** Checks payloads against the log and their hashes. It remembers those of live apps only, and never quotes a body. */
class PayloadCheck implements StoredCheck {
  /** By app, and then by hash, the position that first named it. */
  private readonly live = new Map<string, Map<string, number>>();
  private due: Named[] = [];
  private known = 0;
  private readonly bad = new BadRows();
  /** Rows under another app than the log's. They fail their hash too, and count once. */
  private moved = 0;

  constructor(private readonly view: Session) {}

  take(event: Event, state: Cluster): void {
    if (event.type === 'app.submitted') {
      this.note(event.app, event.master, state.seq + 1);
      for (const task of event.tasks) this.note(event.app, task, state.seq + 1);
    } else if (event.type === 'task.added') this.note(event.app, event.task, state.seq + 1);
    else if (event.type === 'app.ended') this.release(event.app, false);
  }

  reach(): Promise<void> | undefined {
    return this.due.length >= lookupsAtOnce ? this.lookUp() : undefined;
  }

  async finish({ whole, position }: ReplayEnd): Promise<Finding> {
    // If the replay stopped early, these apps may have ended since.
    for (const app of this.live.keys()) {
      this.release(app, whole);
      await this.reach();
    }
    await this.lookUp();
    const [count] = await this.view.rows<{ rows: number; keyed: boolean | null }>(`
      SELECT count(*)::float8 AS rows, has_table_privilege(to_regclass('allot.secret'), 'SELECT') AS keyed
      FROM allot.payloads`);
    const { rows, keyed } = count!;
    const keyProblem = keyed ? await this.compareHashes(position.seq) : undefined;
    if (keyProblem) {
      const key = { table: 'secret', row: 'the key', problem: keyProblem, seq: position.seq };
      return { status: 'failed', ...key, badRows: 1, advice: keyAdvice, lasting: true };
    }
    if (whole && rows > this.known) await this.findUnknown(rows - this.known, position.seq);
    const failure = this.bad.finding(advice);
    if (failure?.status === 'failed') return { ...failure, lasting: true };
    const note = keyed ? undefined : 'not against their hashes: this role may not read allot.secret';
    return { table, status: 'checked', rows, note };
  }

  private note(app: string, task: TaskRecord | undefined, seq: number): void {
    if (task?.payload === undefined) return;
    let hashes = this.live.get(app);
    if (!hashes) this.live.set(app, (hashes = new Map<string, number>()));
    if (!hashes.has(task.payload)) hashes.set(task.payload, seq);
  }

  private release(app: string, live: boolean): void {
    for (const [hash, seq] of this.live.get(app) ?? []) this.due.push({ hash, app, seq, live });
    this.live.delete(app);
  }

  private async lookUp(): Promise<void> {
    const due = this.due;
    this.due = [];
    const rows = await this.view.rows<Omit<PayloadRow, 'body'>>({
      text: 'SELECT hash, app FROM allot.payloads WHERE hash = ANY ($1)',
      values: [due.map(({ hash }) => hash)],
    });
    this.known += rows.length;
    const owners = new Map(rows.map(({ hash, app }) => [hash, app]));
    for (const { hash, app, seq, live } of due) {
      const owner = owners.get(hash);
      if (owner === app || (owner === undefined && !live)) continue;
      if (owner !== undefined) this.moved++;
      const problem =
        owner === undefined
          ? 'is missing, though the app has not ended'
          : `has been moved to app ${quote(owner)}`;
      this.bad.add({ table, row: `the payload ${quote(hash)} of app ${quote(app)}`, problem, seq });
    }
  }

  /** Gives what is wrong with the key, if that is the likelier cause. */
  private async compareHashes(seq: number): Promise<string | undefined> {
    const secrets = await this.view.rows<{ secret: string }>('SELECT secret FROM allot.secret LIMIT 2');
    if (secrets.length !== 1) return secrets.length === 0 ? 'is missing' : 'is not the only one';
    const key = new PayloadKey(secrets[0]!.secret);
    await this.view.rows('DECLARE bodies NO SCROLL CURSOR FOR SELECT hash, app, body FROM allot.payloads');
    let [matching, differing] = [0, 0];
    const before = this.bad.count;
    let first: Omit<PayloadRow, 'body'> | undefined;
    for (let more = true; more;) {
      const rows = await this.view.rows<PayloadRow>(`FETCH ${bodiesAtOnce} FROM bodies`);
      for (const row of rows) {
        if (key.matches(row)) matching++;
        else if (differing++ === 0) first = { hash: row.hash, app: row.app };
      }
      more = rows.length === bodiesAtOnce;
    }
    if (!first) return undefined;
    const all =
      matching === 0 ? ', and nor does any other: the key in allot.secret may have been replaced' : '';
    const row = `the payload ${quote(first.hash)} of app ${quote(first.app)}`;
    this.bad.add({ table, row, problem: `does not match its hash${all}`, seq });
    this.bad.count = before + Math.max(differing - this.moved, before > 0 ? 0 : 1);
    return undefined;
  }

  private async findUnknown(count: number, seq: number): Promise<void> {
    if (this.bad.count > 0) return;
    const [unknown] = await this.view.rows<{ hash: string }>(unknownSql);
    const row = unknown ? `the payload ${quote(unknown.hash)}` : 'a payload';
    this.bad.add({ table, row, problem: 'is unknown to the log', seq });
    this.bad.count = count;
  }
}

export const payloads: StoredData = {
  table,
  reads: [table],
  open: (view) => Promise.resolve(new PayloadCheck(view)),
};
