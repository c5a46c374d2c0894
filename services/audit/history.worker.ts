import { setPriority } from 'node:os';
import { pino } from 'pino';
import { workerData } from 'piscina';
import { History } from '#audit/history/history';
import { PostgresCatalog } from '#audit/history/postgres-catalog';
import { answer, answerAsIndexed, requireIndexed } from '#audit/history/questions/answer';
import { type EventQuestion, readEvents } from '#audit/history/questions/events';
import type { AuditCall, Body } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import { requireAuditor } from '#core/commands/access';
import type { EventPage } from '#core/views/event-page';
import { type ThreadResult, toThreadResult } from '#runtime/nest/thread-errors';
import { PostgresLog } from '#runtime/postgres/postgres-log';
import { PostgresStore } from '#runtime/postgres/postgres-store';
import type { Indexed } from './index-keeper';

export interface Question {
  call: AuditCall;
  body: Body<AuditCall>;
  user: string;
}

/** On Linux a priority is the thread's own; elsewhere it would be the whole process's. */
if (process.platform === 'linux') setPriority(10);

let opened: History | undefined;

async function history(): Promise<History> {
  if (opened) return opened;
  const databaseUrl = workerData as string;
  const logger = pino({ level: 'warn', name: 'audit' });
  const ports = {
    log: new PostgresLog(databaseUrl, logger),
    catalog: new PostgresCatalog(databaseUrl),
    logger,
  };
  return (opened = new History({ ...ports, store: await PostgresStore.open(databaseUrl) }));
}

class TurnIsOver extends Error {}

/** Undefined if the question has had its turn while another user waits. */
export function ask({
  call,
  body,
  user,
  othersWait,
}: Question & { othersWait: Int32Array }): Promise<ThreadResult<object | undefined>> {
  return toThreadResult(async () => {
    const [asked, startMs] = [await history(), performance.now()];
    asked.checkTime = (): void => {
      requireTimeLeft(startMs);
      if (performance.now() - startMs > limits.auditTurnMs && Atomics.load(othersWait, 0))
        throw new TurnIsOver();
    };
    return answer(asked, call, body, user).catch((error: unknown) => {
      if (error instanceof TurnIsOver) return undefined;
      throw error;
    });
  });
}

/** For a question that `ask` gave up, having indexed the log for it. */
export function askAtLength({ call, body, user }: Question): Promise<ThreadResult<object>> {
  return toThreadResult(async () => {
    const [asked, startMs] = [await history(), performance.now()];
    asked.checkTime = (): void => requireTimeLeft(startMs);
    await asked.followIndex();
    return answerAsIndexed(asked, call, body, user);
  });
}

export function events(question: EventQuestion): Promise<ThreadResult<EventPage>> {
  return toThreadResult(async () => readEvents(await history(), question));
}

/** Gives the position as of which the user may. */
export function allowReport(user: string): Promise<ThreadResult<number>> {
  return toThreadResult(async () => {
    const asked = await history();
    await requireIndexed(asked);
    requireAuditor(asked.present, user, 'get the audit report');
    return asked.present.seq;
  });
}

function requireTimeLeft(startMs: number): void {
  if (performance.now() - startMs <= 1000 * limits.auditRunSeconds) return;
  const message = `The question needs more than the limit of ${limits.auditRunSeconds} s of replaying; ask about a shorter period.`;
  throw new Refusal('invalid', message);
}

export function open(): Promise<ThreadResult<void>> {
  return toThreadResult(async () => void (await history()));
}

export function follow(): Promise<ThreadResult<void>> {
  return toThreadResult(async () => (await history()).followIndex());
}

export function index(maxEvents: number): Promise<ThreadResult<Indexed>> {
  return toThreadResult(async () => {
    const indexed = await history();
    const isLevel = await indexed.catchUp(maxEvents);
    return { seq: indexed.present.seq, isLevel };
  });
}
