import { z } from 'zod';
import { type Finding, limits } from '#contracts/wire';
import { paging, position, text } from '../fields';
import type { VersionView } from '../replies';
import { type CallDeclarations, type Page, replyOf } from './declaration';

const configurationFile = z.strictObject({
  name: z.string().min(1).max(limits.textLength),
  text: z.string(),
});
export type ConfigurationFile = z.output<typeof configurationFile>;

export const configurationFiles = z.array(configurationFile).min(1).max(limits.configurationFiles);

export const configurationCalls = {
  'config.apply': {
    service: 'queue-config',
    summary: 'Replaces the whole configuration.',
    body: z.strictObject({
      files: configurationFiles,
      dryRun: z.boolean().optional(),
      expectVersion: position.optional(),
      allowMove: z.boolean().optional(),
      comment: text.optional(),
    }),
    reply: replyOf<
      Pick<VersionView, 'version' | 'changes' | 'changesLeftOut' | 'queues'> & { findings?: Finding[] }
    >(),
    urgent: true,
    slow: true,
    // JSON escapes can double the text of the files.
    maxBytes: 2 * limits.configurationBytes,
  },
  'config.get': {
    service: 'queue-config',
    summary: 'Gives a version of the configuration as YAML.',
    body: z.strictObject({ version: position.optional() }),
    reply: replyOf<{ version: number; yaml: string }>(),
  },
  'config.history': {
    service: 'queue-config',
    summary: 'Lists the versions of the configuration, with their changes.',
    body: z.strictObject(paging),
    reply: replyOf<Page & { versions: VersionView[] }>(),
  },
} satisfies CallDeclarations;
