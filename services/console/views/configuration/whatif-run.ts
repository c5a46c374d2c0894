import { type QueryClient, skipToken, useQuery, useQueryClient } from '@tanstack/react-query';
import type { Answers, Request } from '#contracts';
import { call } from '../../data/api';
import { storedToken } from '../../data/session';
import { randomHex } from '../../data/steps';
import { filesOf } from './check';

/** As typed. An empty bound is the log's own. */
export interface Period {
  from: string;
  to: string;
}

export interface Run extends Readonly<Answers['audit.whatif']> {
  /** Set while it runs. */
  id?: string;
  text: string;
  period: Period;
  error?: Error;
  cancelled?: true;
}

const queryKey = ['whatif'];
const pollSeconds = 1;

/** As `allot whatif` reads `--from` and `--to`: a day as the end includes all of it. */
async function boundsOf(period: Period): Promise<Pick<Request<'audit.whatif'>, 'from' | 'to'>> {
  const { readTime } = await import('#config/time/read-time');
  const context = { nowMs: Date.now(), direction: 'past' } as const;
  const fromMs = period.from ? readTime('From', period.from, context).startMs : undefined;
  const end = period.to ? readTime('To', period.to, { ...context, afterMs: fromMs }) : undefined;
  const toMs = end && Math.max(end.startMs, end.endMs - 1);
  const [from, to] = [fromMs, toMs].map((ms) => (ms === undefined ? undefined : new Date(ms).toISOString()));
  return { from, to };
}

/** Goes on while another view is shown. It ends with the session, a cancel or the next run. */
async function follow(client: QueryClient, text: string, period: Period): Promise<void> {
  const [id, token] = [randomHex(8), storedToken()];
  const isWanted = (): boolean => storedToken() === token && client.getQueryData<Run>(queryKey)?.id === id;
  const show = (state: Partial<Run>): unknown =>
    client.setQueryData<Run>(queryKey, { text, period, ...state });
  show({ id });
  try {
    const request = { id, files: filesOf(text), ...(await boundsOf(period)), wait: pollSeconds };
    while (isWanted()) {
      const { progress, report } = await call('audit.whatif', request);
      if (isWanted()) show(report ? { report } : { id, progress });
    }
  } catch (error) {
    if (isWanted()) show({ error: error as Error });
  }
}

export interface WhatifRun {
  run: Run | undefined;
  start: (text: string, period: Period) => void;
  cancel: () => void;
}

export function useWhatif(): WhatifRun {
  const client = useQueryClient();
  const { data: run } = useQuery<Run>({ queryKey, queryFn: skipToken, gcTime: Infinity });
  return {
    run,
    start: (text, period) => void follow(client, text, period),
    cancel(): void {
      if (!run?.id) return;
      client.setQueryData<Run>(queryKey, { text: run.text, period: run.period, cancelled: true });
      // If this is lost, the service stops the what-if soon after the last request for it.
      call('audit.cancel', { id: run.id }).catch(() => {});
    },
  };
}
