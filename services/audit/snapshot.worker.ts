import { pino } from 'pino';
import { type ThreadResult, toThreadResult } from '#runtime/nest/thread-errors';
import { PostgresLog } from '#runtime/postgres/postgres-log';
import { PostgresStore } from '#runtime/postgres/postgres-store';
import { replaceDamagedSnapshots, writeSnapshot } from './snapshot-writer';

export function write(databaseUrl: string): Promise<ThreadResult<number>> {
  return toThreadResult(() => writeTo(databaseUrl, writeSnapshot));
}

export function replaceDamaged(databaseUrl: string): Promise<ThreadResult<number>> {
  return toThreadResult(() => writeTo(databaseUrl, replaceDamagedSnapshots));
}

async function writeTo(databaseUrl: string, work: typeof writeSnapshot): Promise<number> {
  const logger = pino({ level: 'warn', name: 'audit' });
  const [log, store] = [new PostgresLog(databaseUrl, logger), await PostgresStore.open(databaseUrl)];
  try {
    return await work({ log, store, logger });
  } finally {
    await Promise.all([log.close(), store.close()]);
  }
}
