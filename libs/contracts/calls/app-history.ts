import { z } from 'zod';
import { limits } from '#contracts/wire';
import { name } from '../fields';
import type { TaskView } from '../replies';
import type { AppSpec } from '../specs';
import { type CallDeclarations, replyOf } from './declaration';

export interface DescribedTask extends TaskView {
  command?: string[];
  /** The folder that it names, or prefers. */
  cwd?: string;
  /** Why its payload cannot be shown. */
  withheld?: 'private' | 'erased' | 'altered';
}

/** The calls that read an app from the log, and so answer alike for an archived one. */
export const appHistoryCalls = {
  'app.describe': {
    service: 'audit',
    summary: "Gives an app's tasks, also once it is archived, and to its owner and admins their commands.",
    body: z.strictObject({ id: name }),
    reply: replyOf<{ tasks: DescribedTask[] }>(),
    slow: true,
  },
  'app.spec': {
    service: 'audit',
    summary: "Gives an app's owner the body for app.submit that runs it again, or only what did not succeed.",
    body: z.strictObject({
      id: name,
      failed: z.boolean().optional(),
      after: z.array(name).max(limits.appDependencies).optional(),
    }),
    reply: replyOf<{ spec: AppSpec }>(),
    slow: true,
  },
} satisfies CallDeclarations;
