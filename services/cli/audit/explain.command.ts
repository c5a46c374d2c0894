import type { Command } from 'commander';
import { replying } from '../input/arguments';
import type { OutputOptions } from '../terminal/output';

export function addExplainCommand(audit: Command): void {
  replying(
    audit,
    'explain <kind-or-name> [name]',
    'tell the story of an app, container, queue, reservation, version, workflow, node or event',
    'allot audit explain sweep-7',
    'allot audit explain queue train',
    'allot audit explain version 12',
    'allot audit explain workflow nightly',
    'allot audit explain node n7',
  ).action(async (first: string, name: string | undefined, options: OutputOptions) =>
    (await import('./explain.js')).showStory(first, name, options),
  );
}
