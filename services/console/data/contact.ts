import { type Query, useQuery, useQueryClient } from '@tanstack/react-query';
import { createContext, useEffect, useRef, useState } from 'react';
import { call, mayPass } from './api';
import { keyOf, refreshMs, refreshOptions } from './reads';
import { probeCall } from './transport';

/** An answer that takes longer is late, and what is shown meanwhile is marked. */
export const lateMs = 4000;

export interface Contact {
  /** It is `updating` while a first answer is on its way: at the start, and when a hidden tab is shown again. */
  state: 'live' | 'updating' | 'lost';
  /** When the last answer came, or 0. */
  answeredMs: number;
  /** Why it is lost. */
  cause?: string;
}

export const ContactContext = createContext<Contact>({ state: 'live', answeredMs: 0 });

/** True once the condition has held for this long. */
export function useLasted(condition: boolean, ms: number): boolean {
  const [lasted, setLasted] = useState(false);
  useEffect(() => {
    if (!condition) return;
    const timer = setTimeout(() => setLasted(true), ms);
    return (): void => {
      clearTimeout(timer);
      setLasted(false);
    };
  }, [condition, ms]);
  return condition && lasted;
}

/** Requests that were sent into a hang may never end, so all that are open or have failed are sent again. */
function useRecovery(failed: boolean): void {
  const [client, hadFailed] = [useQueryClient(), useRef(false)];
  useEffect(() => {
    if (hadFailed.current && !failed) {
      const predicate = ({ state }: Query): boolean =>
        state.fetchStatus === 'fetching' || (state.error !== null && mayPass(state.error));
      const stuck = new Set(client.getQueryCache().findAll({ predicate }));
      const filter = { predicate: (query: Query): boolean => stuck.has(query) };
      void client.cancelQueries(filter).then(() => client.refetchQueries({ ...filter, type: 'active' }));
    }
    hadFailed.current = failed;
  }, [client, failed]);
}

/** Whether the cluster answers, judged by one cheap call alone: a slow report says nothing of that. */
export function useContact(): Contact {
  const { error, errorUpdatedAt, dataUpdatedAt, isFetching } = useQuery({
    queryKey: keyOf(undefined, probeCall, {}),
    queryFn: ({ signal }) => call(probeCall, {}, signal),
    ...refreshOptions(undefined),
  });
  // Without an earlier answer, `error` is cleared for each new try.
  const failed = errorUpdatedAt > dataUpdatedAt;
  const late = useLasted(isFetching, lateMs);
  // A hidden tab asks nothing, so its last answer grows old.
  const resting = useLasted(!isFetching, refreshMs + lateMs);
  useRecovery(failed);
  const answeredMs = dataUpdatedAt;
  if (failed || late)
    return { state: 'lost', answeredMs, cause: error?.message ?? 'The cluster does not answer.' };
  const old = resting || Date.now() - answeredMs > refreshMs + lateMs;
  return { state: old ? 'updating' : 'live', answeredMs };
}
