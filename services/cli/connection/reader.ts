import type { Reply, Request } from '#client';
import type { PastCall } from '#contracts';
import { type WireMoment, isNow, momentOf } from '../input/moment';
import { note } from '../terminal/output';
import { whole } from './with-client';
import { type Source, type SourceOptions, withSource } from './with-source';

export interface MomentOptions extends SourceOptions {
  at?: string;
}

type ListField<Call extends PastCall> = {
  [Field in keyof Reply<Call> & string]: Reply<Call>[Field] extends unknown[] ? Field : never;
}[keyof Reply<Call> & string];

/** The reads of the present, or of one past moment. */
export class Reader {
  /**
   * The position and time of a past moment, from the first reply. Every later read is of that position, though
   * the log may grow.
   */
  moment: { seq: number; at: string } | undefined;

  constructor(
    readonly client: Source,
    private readonly at?: WireMoment,
  ) {}

  /** What ages and timelines count from. */
  get nowMs(): number {
    return this.moment ? Date.parse(this.moment.at) : Date.now();
  }

  async call<Call extends PastCall>(call: Call, body?: Request<Call>): Promise<Reply<Call>> {
    if (this.at === undefined)
      return (await this.client.call<PastCall>(call, body ?? {})) as unknown as Reply<Call>;
    const reply = await this.client.call('audit.query', {
      at: this.moment?.seq ?? this.at,
      call,
      with: body,
    });
    this.moment ??= { seq: reply.seq, at: reply.at };
    return { ...reply, ...this.moment } as unknown as Reply<Call>;
  }

  /** All pages of a list as one reply. */
  async list<Call extends PastCall>(
    call: Call,
    field: ListField<Call>,
    body?: Request<Call>,
  ): Promise<Reply<Call>> {
    return (await whole(this.pages(call, body), field as never)) as Reply<Call>;
  }

  private async *pages(call: PastCall, body: object = {}): AsyncGenerator<object> {
    for (let cursor: string | undefined; ;) {
      const page: { seq: number; next?: string } = await this.call(call, { ...body, cursor });
      yield page;
      if ((cursor = page.next) === undefined) return;
    }
  }
}

export async function withReader(
  { at, file, json }: MomentOptions,
  use: (reader: Reader) => Promise<void>,
): Promise<void> {
  const isEnd = at === undefined || (file !== undefined && isNow(at));
  const moment = isEnd ? undefined : await momentOf('--at', at);
  await withSource({ file, json }, async (client) => {
    const reader = new Reader(client, moment ?? client.export?.end.seq);
    await use(reader);
    if (reader.moment && !json) note(`As of ${reader.moment.at}, position ${reader.moment.seq}.`);
  });
}
