import { pino } from 'pino';
import { PostgresCatalog } from '#audit/history/postgres-catalog';
import { usageIn } from '#audit/history/usage/span-usage';
import type { UsedHours } from '#contracts';
import type { UncountedSpan } from '#core/commands/opening-balance';
import { type ThreadResult, toThreadResult } from '#runtime/nest/thread-errors';
import { PostgresLog } from '#runtime/postgres/postgres-log';
import { PostgresStore } from '#runtime/postgres/postgres-store';

interface Task {
  databaseUrl: string;
  span: UncountedSpan;
}

export function addUp({ databaseUrl, span }: Task): Promise<ThreadResult<UsedHours[]>> {
  return toThreadResult(async () => {
    const logger = pino({ level: 'warn', name: 'queue-config' });
    const store = await PostgresStore.open(databaseUrl);
    const [log, catalog] = [new PostgresLog(databaseUrl, logger), new PostgresCatalog(databaseUrl)];
    try {
      return await usageIn({ log, store, catalog, logger }, span);
    } finally {
      catalog.close();
      await Promise.all([log.close(), store.close()]);
    }
  });
}
