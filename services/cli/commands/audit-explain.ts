import type { Command } from 'commander';
import type { OutputOptions } from '../output';
import { replying } from './arguments';

export function addExplainCommand(audit: Command): void {
  replying(
    audit,
    'explain <kind-or-name> [name]',
    'tell the story of an app, container, queue, reservation or version',
    'allot audit explain sweep-7',
    'allot audit explain queue train',
    'allot audit explain version 12',
  ).action(async (first: string, name: string | undefined, options: OutputOptions) =>
    (await import('../audit-explain.js')).showStory(first, name, options),
  );
}
