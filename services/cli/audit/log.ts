import { setTimeout as sleep } from 'node:timers/promises';
import type { Reply, Request } from '#client';
import { limits, printable } from '#contracts/wire';
import { outputClosed, stopSignal } from '#os/signals';
import { type Source, type SourceOptions, withSource } from '../connection/with-source';
import { momentText, periodOf } from '../input/moment';
import { isExpected } from '../terminal/failures';
import { note, say, show, warn } from '../terminal/output';
import { eventLine } from './event-line';

type Search = Request<'audit.log'>;

export interface LogOptions extends Omit<Search, 'from' | 'to' | 'cursor'>, SourceOptions {
  from?: string;
  to?: string;
  follow?: boolean;
}

const defaultLimit = 1000;
const pollMs = 500;

async function firstEvents(client: Source, search: Search, maxEvents: number): Promise<Reply<'audit.log'>> {
  const events: Reply<'audit.log'>['events'] = [];
  for (let cursor: string | undefined; ;) {
    const limit = Math.min(maxEvents - events.length, limits.pageItems);
    const page = await client.call('audit.log', { ...search, limit, cursor });
    events.push(...page.events);
    if ((cursor = page.next) === undefined || events.length >= maxEvents) return { ...page, events };
  }
}

/** Reads the log rather than the bus, so that no event is missed across an outage. */
async function followLog(client: Source, search: Search, json: boolean | undefined): Promise<void> {
  const signal = AbortSignal.any([stopSignal(), outputClosed()]);
  try {
    const start = await client.call('audit.log', { ...search, to: 0 }, { signal });
    warn(start.warnings);
    const since =
      search.from === undefined ? `after position ${start.seq}` : `from ${momentText(search.from)}`;
    note(`Following the log ${since}.`);
    for (let cursor = String(search.from === undefined ? start.seq : 0); ;) {
      const page = await client.call('audit.log', { ...search, cursor }, { signal, deadlineMs: Infinity });
      for (const event of page.events) say(json ? JSON.stringify(event) : printable(eventLine(event)));
      cursor = page.next ?? String(page.seq);
      if (page.next === undefined) await sleep(pollMs, undefined, { signal });
    }
  } catch (error) {
    if (!signal.aborted || !isExpected(error)) throw error;
  }
}

export async function showLog({
  json,
  file,
  follow,
  limit,
  from,
  to,
  ...subjects
}: LogOptions): Promise<void> {
  const search = { ...subjects, ...(await periodOf({ from, to }, 'last')) };
  await withSource({ file, json }, async (client) => {
    if (follow) return followLog(client, search, json);
    const reply = await firstEvents(client, search, limit ?? defaultLimit);
    const period = { from: search.from ?? 1, to: search.to ?? reply.seq };
    show({ ...reply, ...period }, { json }, () => reply.events.map(eventLine));
    if (json) return;
    if ((from ?? to) !== undefined) note(`From ${momentText(period.from)} to ${momentText(period.to)}.`);
    if (reply.events.length === 0) note('No event matches.');
    if (reply.next) note(`There are more. Go on with --from ${Number(reply.next) + 1}, or raise --limit.`);
  });
}
