import { z } from 'zod';
import { limits } from '#contracts/wire';
import { name } from '../fields';
import { type CallDeclarations, replyOf } from './declaration';

const ids = z.array(name).max(limits.checkedIds).optional();

/** What the caller may do, for programs that offer only that. Each call still checks for itself. */
export const accessCalls = {
  'access.get': {
    service: 'scheduler',
    summary: 'Says whether the caller is an admin or an auditor, and where they may submit and book.',
    body: z.strictObject({}),
    reply: replyOf<{ admin: boolean; auditor: boolean; submit: string[]; book: string[] }>(),
  },
  'access.check': {
    service: 'scheduler',
    summary: 'Says which of some apps the caller may change or run again, and which reservations delete.',
    body: z.strictObject({ apps: ids, reservations: ids }),
    reply: replyOf<{ change: string[]; rerun: string[]; delete: string[] }>(),
  },
} satisfies CallDeclarations;
