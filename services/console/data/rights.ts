import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Answers, Request } from '#contracts';
import { type Identity, call, identity } from './api';
import { refreshMs } from './reads';

/** The server's word on what the signed-in user may do. It is about the present, whatever moment is shown. */
export interface Rights extends Partial<Identity>, Readonly<Answers['access.get']> {
  /** Until then, nothing is allowed. */
  known: boolean;
}

const none = { admin: false, auditor: false, submit: [], book: [] };
/** Rights change only with the configuration. */
const freshMs = 15_000;
const pace = {
  staleTime: freshMs,
  refetchInterval: ({ state }: { state: { error: Error | null } }): number =>
    state.error ? refreshMs : freshMs,
};

export function useRights(): Rights {
  const { data } = useQuery<Rights>({
    queryKey: ['rights'],
    queryFn: async ({ signal }) => {
      const who = await identity();
      const access =
        who.kind === 'auditor' ? { ...none, auditor: true } : await call('access.get', {}, signal);
      return { ...who, ...access, known: true };
    },
    ...pace,
  });
  return data ?? { ...none, known: false };
}

/** Asked only for what is open or selected, so that lists stay cheap. `settled` is false while the answer is for others. */
export function useAccess(asked: Request<'access.check'>): Answers['access.check'] & { settled: boolean } {
  const { kind } = useRights();
  const { data, isPlaceholderData } = useQuery({
    queryKey: ['access', asked],
    queryFn: ({ signal }) => call('access.check', asked, signal),
    enabled: kind === 'user' && Object.values(asked).some((ids) => ids.length > 0),
    placeholderData: keepPreviousData,
    ...pace,
  });
  return { change: [], rerun: [], delete: [], ...data, settled: data !== undefined && !isPlaceholderData };
}
