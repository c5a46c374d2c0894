import { type Refusal, quote } from '#contracts/wire';
import { Cluster } from '#core/cluster/cluster';
import { type TableRow, commitOfRow } from '#runtime/postgres/durable-tables';
import { endOf, genesis } from '#runtime/replica/chain';
import { flawOf, foldCommit } from '#runtime/replica/follower';
import { PayloadKey } from '#runtime/replica/payload-key';
import type { Commit } from '#runtime/replica/ports';

const appsNamed = 10;

/** Replays the rows of a backup. `allot backup` and `allot restore` both judge a file by this alone. */
export class BackupCheck {
  readonly state = new Cluster();
  position = genesis;
  private secrets = 0;
  private key: PayloadKey | undefined;
  /** The payloads that live apps need and that have not come yet, each with its app. They follow the commits. */
  private wanted: Map<string, string> | undefined;

  /** `refuse` words the refusal for a flaw. */
  constructor(private readonly refuse: (flaw: string) => Refusal) {}

  /** Passes the rows on, and throws at the first flaw. */
  async *rows(rows: AsyncIterable<TableRow>): AsyncIterable<TableRow> {
    for await (const [table, row] of rows) {
      if (table === 'commits') this.replay(commitOfRow(row));
      else if (table === 'payloads') this.takePayload(row.hash as string, row.body as string);
      else if (table === 'secret' && row.secret) this.takeSecret(row.secret);
      yield [table, row];
    }
    if (this.secrets !== 1)
      throw this.refuse(
        "the payloads' key (the one row of allot.secret) is missing, and no scheduler starts without it",
      );
  }

  /** Once the rows have passed. A lost payload stops one app, so it is no reason to give up all the rest. */
  get warnings(): string[] {
    const apps = [...new Set(this.missingPayloads().values())];
    if (apps.length === 0) return [];
    const more = apps.length > appsNamed ? ` and ${apps.length - appsNamed} more` : '';
    const names = apps.slice(0, appsNamed).map((app) => quote(app));
    return [
      `The commands or data of these live apps are missing, or do not match their hashes, in allot.payloads: ${names.join(', ')}${more}. ` +
        'Their containers cannot start. Kill them, and submit them again.',
    ];
  }

  private takeSecret(secret: unknown): void {
    this.secrets++;
    if (typeof secret === 'string') this.key = new PayloadKey(secret);
  }

  private takePayload(hash: string, body: string): void {
    const app = this.missingPayloads().get(hash);
    if (app !== undefined && this.key?.matches({ hash, app, body })) this.missingPayloads().delete(hash);
  }

  private replay(commit: Commit): void {
    const flaw = flawOf(this.position, commit);
    if (flaw) throw this.refuse(flaw);
    try {
      foldCommit(this.state, commit);
    } catch (error) {
      const { firstSeq, lastSeq } = commit;
      throw this.refuse(
        `the commit at positions ${firstSeq} to ${lastSeq} cannot be replayed (${(error as Error).message})`,
      );
    }
    this.position = endOf(commit);
  }

  private missingPayloads(): Map<string, string> {
    if (this.wanted) return this.wanted;
    this.wanted = new Map();
    for (const { id, state, tasks } of this.state.apps.values()) {
      if (state !== 'pending' && state !== 'running') continue;
      for (const { record } of tasks) if (record.payload) this.wanted.set(record.payload, id);
    }
    return this.wanted;
  }
}
