import type { Command } from 'commander';
import type { MomentOptions } from '../connection/reader';
import { examples, reading, replying, wholeNumber } from '../input/arguments';
import { type OutputOptions, say } from '../terminal/output';
import type { ApplyOptions } from './apply';

function withApplyOptions(command: Command): Command {
  return command
    .option('--dry-run', 'show the changes, and apply none')
    .option('--allow-move', 'let a queue move to another parent')
    .option('--comment <text>', 'why; kept in the history')
    .option('--expect-version <number>', 'refuse unless this version is in force', wholeNumber(0));
}

function addOfflineCommands(config: Command): void {
  replying(
    config,
    'check <file...>',
    "check configuration files or Hadoop's folder, with no cluster",
    'allot config check /etc/hadoop/conf',
    'allot config check capacity-scheduler.xml yarn-site.xml',
  ).action(async (files: string[], options: OutputOptions) =>
    (await import('./check.js')).checkConfig(files, options),
  );
  replying(
    config,
    'import <file...>',
    'print configuration files as one native YAML file, with no cluster',
    'allot config import /etc/hadoop/conf > allot.yaml',
  ).action(async (files: string[], options: OutputOptions) =>
    (await import('./import.js')).importConfig(files, options),
  );
  config
    .command('schema')
    .description('print the JSON Schema of the YAML file, for editors')
    .addHelpText('after', examples('allot config schema > allot.schema.json'))
    .action(async () => say((await import('#config/native/json-schema')).printJsonSchema().trimEnd()));
}

export function addConfigCommands(program: Command): void {
  const config = program.command('config').description('check, apply and show the queue configuration');
  addOfflineCommands(config);
  withApplyOptions(
    replying(
      config,
      'apply <file...>',
      'replace the whole configuration',
      'allot config apply allot.yaml --dry-run',
      'allot config apply allot.yaml --comment "More for etl"',
    ),
  ).action(async (files: string[], options: ApplyOptions) =>
    (await import('./apply.js')).applyConfig(files, options),
  );
  reading(
    config,
    'show',
    'print the configuration as YAML',
    'allot config show > allot.yaml',
    'allot config show 3',
  )
    .argument('[version]', 'an earlier version', wholeNumber(0))
    .action(async (version: number | undefined, options: MomentOptions) =>
      (await import('./show.js')).showConfig(version, options),
    );
  reading(config, 'history', 'list the versions', 'allot config history').action(
    async (options: MomentOptions) => (await import('./history.js')).showHistory(options),
  );
  withApplyOptions(
    replying(
      config,
      'rollback',
      'apply an earlier version as a new one',
      'allot config rollback',
      'allot config rollback 3 --dry-run',
    ),
  )
    .argument('[version]', 'by default, the one before the present one', wholeNumber(0))
    .action(async (version: number | undefined, options: ApplyOptions) =>
      (await import('./apply.js')).rollBackConfig(version, options),
    );
}
