import { type Command, Option } from 'commander';
import { exportOption, repeated, replying, wholeNumber } from '../input/arguments';
import type { LogOptions } from './log';

export function addLogCommand(audit: Command): void {
  replying(
    audit,
    'log',
    'search the log, or follow it',
    'allot audit log --app sweep-7',
    'allot audit log --queue train --type container.warned --from "yesterday 14:00"',
    'allot audit log --node n7 --follow --json',
  )
    .option('--app <app>', 'only events about this app')
    .option('-q, --queue <queue>', 'only those in or under this queue')
    .option('--node <node>', 'only those about this node')
    .option('--user <user>', "only what this user did, and what befell the user's work")
    .option('--reservation <id>', 'only those about this reservation')
    .option('--workflow <workflow>', "only those about this workflow's apps and mappings")
    .option('--type <type>', 'only this type of event; may be repeated', repeated)
    .option('--search <words>', 'only those that have each of these words in some field')
    .option('--from <moment>', 'from this position or time, such as "2h ago"')
    .option('--to <moment>', 'through this position or time')
    .option('-n, --limit <number>', 'at most this many (default: 1000)', wholeNumber(1))
    .addOption(
      new Option('-f, --follow', 'print events as they come; with --json, one on each line').conflicts([
        'to',
        'limit',
        'file',
      ]),
    )
    .addOption(exportOption())
    .action(async (options: LogOptions) => (await import('./log.js')).showLog(options));
}
