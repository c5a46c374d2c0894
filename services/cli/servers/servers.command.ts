import { type Command, InvalidArgumentError, Option } from 'commander';
import { serviceNames } from '#contracts/wire';
import { examples } from '../input/arguments';
import { addAccountOptions, addHealthOptions } from './agent.command';
import { arrangementNames } from './arrangement';
import type { ServeOptions } from './serve';
import type { UpOptions } from './up';

function httpAddress(text: string): URL {
  const url = /^[^/@?#]+:\d+$/.test(text) && URL.parse(`http://${text}`);
  if (url) return url;
  throw new InvalidArgumentError('It must be HOST:PORT, such as 127.0.0.1:8081.');
}

export function addServerCommands(program: Command): void {
  addHealthOptions(addAccountOptions(program.command('up')))
    .description('start private Postgres and NATS servers and every service')
    .addOption(new Option('--config <file...>', 'apply these configuration files').conflicts('serversOnly'))
    .option('--free-ports', 'use any free ports instead of the fixed ones')
    .option('--no-agent', 'run no containers on this machine')
    .addOption(
      new Option(
        '--processes <arrangement>',
        'how the services share processes (default: by cores and memory)',
      )
        .choices(arrangementNames)
        .conflicts('serversOnly'),
    )
    .option('--listen <host[:port]>', 'let other machines reach NATS at this address, over TLS')
    .option('--tls-cert <file>', 'the certificate for that address (default: one is made)')
    .option('--tls-key <file>', 'its key')
    .option('--tls-ca <file>', 'the authority that signed it, unless that is a public one')
    .option('--servers-only', 'start the two servers and migrate, nothing else')
    .option('--welcome', 'run a first job, and say what to try next')
    .addHelpText('after', examples('allot up --config allot.yaml', 'allot up --listen 10.0.0.5'))
    .action(async (options: UpOptions) => (await import('./up.js')).up(options));
  program
    .command('serve')
    .description('run services against existing servers')
    .addArgument(program.createArgument('<service...>').choices(['all', ...serviceNames, 'gateway']))
    .option('--health <host:port>', 'answer /healthz and /readyz at this address', httpAddress)
    .addHelpText(
      'after',
      examples('allot serve all', 'allot serve scheduler preemption --health 0.0.0.0:8081'),
    )
    .action(async (names: string[], options: ServeOptions) =>
      (await import('./serve.js')).serve(names, options),
    );
}
