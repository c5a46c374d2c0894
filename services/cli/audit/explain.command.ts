import type { Command } from 'commander';
import type { SourceOptions } from '../connection/with-source';
import { exportOption, replying } from '../input/arguments';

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
  )
    .addOption(exportOption())
    .action(async (first: string, name: string | undefined, options: SourceOptions) =>
      (await import('./explain.js')).showStory(first, name, options),
    );
}
