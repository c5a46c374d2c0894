import { pino } from 'pino';
import { ArchivedRuns } from '#audit/forecast/archived-runs';
import { type Forecast, forecast } from '#audit/forecast/forecast';
import { pastRunsIn } from '#audit/forecast/like-jobs';
import type { Newcomer } from '#audit/forecast/trial';
import { type ThreadResult, toThreadResult } from '#runtime/nest/thread-errors';
import { PostgresLog } from '#runtime/postgres/postgres-log';
import { PostgresStore } from '#runtime/postgres/postgres-store';
import { Follower } from '#runtime/replica/follower';

export interface ForecastOrder {
  databaseUrl: string;
  nowMs: number;
  newcomer?: Newcomer;
}

/** The thread follows the log by itself, so the scheduler hands it no state. */
let own: { follower: Follower; archived: ArchivedRuns } | undefined;

async function open(databaseUrl: string): Promise<NonNullable<typeof own>> {
  const logger = pino({ level: 'warn', name: 'scheduler' });
  const store = await PostgresStore.open(databaseUrl);
  const log = new PostgresLog(databaseUrl, logger);
  return { follower: new Follower(log, store, logger), archived: new ArchivedRuns(log, store) };
}

export function make({ databaseUrl, nowMs, newcomer }: ForecastOrder): Promise<ThreadResult<Forecast>> {
  return toThreadResult(async () => {
    const { follower, archived } = (own ??= await open(databaseUrl));
    await (follower.consistent ? follower.catchUp() : follower.load());
    const { state } = follower;
    const pastRuns = [...(await archived.for(state)), ...pastRunsIn(state)];
    return forecast(state, { nowMs, pastRuns, newcomer });
  });
}
