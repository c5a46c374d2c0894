import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import type { VerifyOptions } from '#lib/roles';
import { serviceNames } from '#lib/wire';
import { addAgentCommand } from './agent';
import { type OutputOptions, reportFailure, reportWrongUsage } from './output';
import type { UpOptions } from './up';

// Each command's code is loaded when it runs: Nest, TypeORM and zod would slow every start fivefold.

function version(): string {
  const manifest = readFileSync(join(__dirname, '../../../package.json'), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}

function position(text: string): number {
  if (!/^\d{1,15}$/.test(text))
    throw new InvalidArgumentError('It must be a position in the log, such as 1200.');
  return Number(text);
}

function anchor(text: string): { seq: number; hash: string } {
  const [, seq, hash] = /^([1-9]\d{0,14}):([0-9a-f]{64})$/.exec(text.trim().toLowerCase()) ?? [];
  if (!seq || !hash)
    throw new InvalidArgumentError('It must be SEQ:HASH, as "allot audit verify" prints it.');
  return { seq: Number(seq), hash };
}

function addServers(program: Command): void {
  program
    .command('up')
    .description('start private Postgres and NATS servers and every service')
    .addOption(new Option('--config <file...>', 'apply these configuration files').conflicts('serversOnly'))
    .option('--free-ports', 'use any free ports instead of the fixed ones')
    .option('--no-agent', 'run no containers on this machine')
    .option('--servers-only', 'start the two servers and migrate, nothing else')
    .action(async (options: UpOptions) => (await import('./up.js')).up(options));
  program
    .command('serve')
    .description('run services against existing servers')
    .addArgument(program.createArgument('<service...>').choices(['all', ...serviceNames]))
    .action(async (names: string[]) => (await import('./serve.js')).serve(names));
}

function addOffline(program: Command): void {
  program
    .command('config')
    .description('work with the queue configuration')
    .command('check')
    .description('check configuration files, with no cluster')
    .argument('<file...>')
    .option('--json', 'print one JSON reply')
    .action(async (files: string[], options: OutputOptions) =>
      (await import('./config-check.js')).checkConfig(files, options),
    );
  program
    .command('audit')
    .description('work with the event log')
    .command('verify')
    .description('replay the log from its first event, and check its hashes')
    .option('--at <seq>', 'stop at this position', position)
    .option('--anchor <seq:hash>', 'require this hash at this position', anchor)
    .option('--json', 'print one JSON reply')
    .action(async (options: VerifyOptions & OutputOptions) =>
      (await import('./audit-verify.js')).verifyLog(options),
    );
}

export async function runProgram(argv: string[]): Promise<void> {
  const program = new Command('allot')
    .description('Shares CPU and GPU machines among teams.')
    .version(version())
    .exitOverride();
  addServers(program);
  addAgentCommand(program);
  addOffline(program);
  try {
    await program.parseAsync(argv);
  } catch (error) {
    const json = argv.includes('--json');
    if (!(error instanceof CommanderError)) reportFailure(error, json);
    else if (error.exitCode !== 0) reportWrongUsage(error.message, json);
  }
}
