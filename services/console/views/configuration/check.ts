import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { ConfigurationFile } from '#contracts';
import type { Finding } from '#contracts/wire';
import { Refused, type Reply, call, mayPass } from '../../data/api';

const typingPauseMs = 400;
const retryMs = 5000;

export const filesOf = (text: string): ConfigurationFile[] => [{ name: 'allot.yaml', text }];

/** A refusal without places is one error about the whole text. */
export const findingsOf = (error: Error): Finding[] =>
  (error instanceof Refused ? error.findings : undefined) ?? [{ severity: 'error', message: error.message }];

export interface Check {
  /** Whether this is about the present text and version. Until then, the last check stays on show. */
  current: boolean;
  findings: Finding[];
  /** Absent if the text was refused. */
  reply?: Reply<'config.apply'>;
  /** The text is right, and the cluster's present state stands against it. */
  conflict?: boolean;
}

function useAfterPause(text: string): string {
  const [paused, setPaused] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setPaused(text), typingPauseMs);
    return (): void => clearTimeout(timer);
  }, [text]);
  return paused;
}

/** A dry run of the text, whenever the typing pauses or another version comes into force. */
export function useCheck(text: string, inForce: number, allowMove: boolean, enabled: boolean): Check {
  const paused = useAfterPause(text);
  const { data, error, isPlaceholderData } = useQuery<Omit<Check, 'current'>>({
    queryKey: ['check', paused, inForce, allowMove],
    queryFn: async ({ signal }) => {
      try {
        const reply = await call('config.apply', { files: filesOf(paused), dryRun: true, allowMove }, signal);
        return { reply, findings: reply.findings ?? [] };
      } catch (refusal) {
        if (!(refusal instanceof Refused) || mayPass(refusal)) throw refusal;
        return { findings: findingsOf(refusal), conflict: refusal.code === 'conflict' };
      }
    },
    enabled,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 0,
    refetchInterval: ({ state }) => Boolean(state.error ?? state.data?.conflict) && retryMs,
  });
  if (error) return { current: paused === text, findings: findingsOf(error) };
  return { findings: [], ...data, current: data !== undefined && !isPlaceholderData && paused === text };
}
