import type { Command } from 'commander';
import type { SourceOptions } from '../connection/with-source';
import { exportOption, replying } from '../input/arguments';

export function addDiffCommand(audit: Command): void {
  replying(
    audit,
    'diff <from> [to]',
    'compare two positions or times; the second is now by default',
    'allot audit diff "2h ago"',
    'allot audit diff 1200 "yesterday 14:00"',
  )
    .addOption(exportOption())
    .action(async (from: string, to: string | undefined, options: SourceOptions) =>
      (await import('./diff.js')).showDiff(from, to ?? 'now', options),
    );
}
