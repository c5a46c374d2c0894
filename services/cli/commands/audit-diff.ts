import type { Command } from 'commander';
import type { OutputOptions } from '../output';
import { replying } from './arguments';

export function addDiffCommand(audit: Command): void {
  replying(
    audit,
    'diff <from> [to]',
    'compare two positions or times; the second is now by default',
    'allot audit diff "2h ago"',
    'allot audit diff 1200 "yesterday 14:00"',
  ).action(async (from: string, to: string | undefined, options: OutputOptions) =>
    (await import('../audit-diff.js')).showDiff(from, to ?? 'now', options),
  );
}
