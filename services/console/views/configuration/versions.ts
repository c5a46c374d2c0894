import type { UseQueryResult } from '@tanstack/react-query';
import type { VersionView } from '#contracts';
import type { PastReply } from '../../data/api';
import { useRead } from '../../data/reads';

/** A version's text never changes. */
const seldom = { everyMs: 60_000 };

export const useVersionText = (version: number): UseQueryResult<PastReply<'config.get'>> =>
  useRead('config.get', { version }, seldom);

export const isFromXml = ({ sources }: VersionView): boolean => sources.some((kind) => kind !== 'native');
