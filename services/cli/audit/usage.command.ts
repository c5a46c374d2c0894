import { type Command, Option } from 'commander';
import { exportOption, replying } from '../input/arguments';
import type { UsageOptions } from './usage';

export function addUsageCommand(audit: Command): void {
  replying(
    audit,
    'usage',
    'sum up resource-hours, waits and preempted work',
    'allot audit usage --from "7 days ago"',
    'allot audit usage --by user --queue ml --from 2026-01-01 --to 2026-01-31 --csv',
  )
    .addOption(
      new Option('--by <what>', 'one row for each').choices(['queue', 'user', 'workflow']).default('queue'),
    )
    .option('--from <moment>', "from this position or time (default: the log's start)")
    .option('--to <moment>', 'until this position or time (default: now)')
    .option('-q, --queue <queue>', 'only in or under this queue')
    .option('--user <user>', "only this user's apps")
    .option('--workflow <workflow>', "only this workflow's apps")
    .addOption(new Option('--csv', 'print CSV that is safe in a spreadsheet').conflicts('json'))
    .addOption(exportOption())
    .action(async (options: UsageOptions) => (await import('./usage.js')).showUsage(options));
}
