import type { Command } from 'commander';
import type { ApplyOptions } from '../config-apply';
import type { OutputOptions } from '../output';
import { replying, wholeNumber } from './arguments';

export function addConfigCommands(program: Command): void {
  const config = program.command('config').description('check, apply and show the queue configuration');
  replying(
    config,
    'check <file...>',
    'check configuration files, with no cluster',
    'allot config check capacity-scheduler.xml yarn-site.xml',
  ).action(async (files: string[], options: OutputOptions) =>
    (await import('../config-check.js')).checkConfig(files, options),
  );
  replying(
    config,
    'apply <file...>',
    'replace the whole configuration',
    'allot config apply allot.yaml --dry-run',
    'allot config apply allot.yaml --comment "More for etl"',
  )
    .option('--dry-run', 'show the changes, and apply none')
    .option('--allow-move', 'let a queue move to another parent')
    .option('--comment <text>', 'why; kept in the history')
    .option('--expect-version <number>', 'refuse unless this version is in force', wholeNumber(0))
    .action(async (files: string[], options: ApplyOptions) =>
      (await import('../config-apply.js')).applyConfig(files, options),
    );
  replying(
    config,
    'show',
    'print the configuration as YAML',
    'allot config show > allot.yaml',
    'allot config show 3',
  )
    .argument('[version]', 'an earlier version', wholeNumber(0))
    .action(async (version: number | undefined, options: OutputOptions) =>
      (await import('../config-show.js')).showConfig(version, options),
    );
}
