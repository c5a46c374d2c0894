import { z } from 'zod';
import { limits } from '#contracts/wire';
import { duration } from '../duration';
import { name } from '../fields';
import { time } from '../time';
import type { WhatifProgress, WhatifReport } from '../whatif-replies';
import { configurationFiles } from './configuration';
import { type CallDeclarations, replyOf } from './declaration';

export const whatifCalls = {
  'audit.whatif': {
    service: 'audit',
    summary:
      'Replays a period under another configuration. Send the same request until the reply has `report`.',
    body: z.strictObject({
      /** Chosen by the caller. Another request ends the caller's earlier what-if. */
      id: name,
      files: configurationFiles,
      from: time.optional(),
      to: time.optional(),
      wait: duration(0, limits.waitSeconds).optional(),
    }),
    reply: replyOf<{ progress?: WhatifProgress; report?: WhatifReport }>(),
    slow: true,
    // JSON escapes can double the text of the files.
    maxBytes: 2 * limits.configurationBytes,
  },
  'audit.cancel': {
    service: 'audit',
    summary: "Ends the caller's what-if of that id, if there is one.",
    body: z.strictObject({ id: name }),
    reply: replyOf<object>(),
  },
} satisfies CallDeclarations;
