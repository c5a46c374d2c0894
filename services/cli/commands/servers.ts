import { type Command, Option } from 'commander';
import { serviceNames } from '#lib/wire';
import type { UpOptions } from '../up';
import { examples } from './arguments';

export function addServerCommands(program: Command): void {
  program
    .command('up')
    .description('start private Postgres and NATS servers and every service')
    .addOption(new Option('--config <file...>', 'apply these configuration files').conflicts('serversOnly'))
    .option('--free-ports', 'use any free ports instead of the fixed ones')
    .option('--no-agent', 'run no containers on this machine')
    .option('--servers-only', 'start the two servers and migrate, nothing else')
    .option('--welcome', 'run a first job, and say what to try next')
    .addHelpText('after', examples('allot up --config allot.yaml'))
    .action(async (options: UpOptions) => (await import('../up.js')).up(options));
  program
    .command('serve')
    .description('run services against existing servers')
    .addArgument(program.createArgument('<service...>').choices(['all', ...serviceNames]))
    .addHelpText('after', examples('allot serve all', 'allot serve scheduler preemption'))
    .action(async (names: string[]) => (await import('../serve.js')).serve(names));
}
