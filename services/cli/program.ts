import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, CommanderError } from 'commander';
import { addAppCommands } from './apps/apps.command';
import { addAuditCommands } from './audit/audit.command';
import { addBackupCommands } from './backup/backup.command';
import { addClusterCommands } from './cluster/cluster.command';
import { addCompletionCommands } from './completion/completion.command';
import { addConfigCommands } from './config/config.command';
import { addCredentialCommands } from './credentials/credentials.command';
import { addLoginCommands } from './credentials/login.command';
import { addDemoCommand } from './demo/demo.command';
import { examples } from './input/arguments';
import { addReservationCommands } from './reservations/reservations.command';
import { addAgentCommand } from './servers/agent.command';
import { addServerCommands } from './servers/servers.command';
import { addExecCommand } from './sessions/sessions.command';
import { reportFailure, reportWrongUsage } from './terminal/failures';
import { addTopCommand } from './top/top.command';
import { addWhatifCommands } from './whatif/whatif.command';

// The *.command.ts files only declare. Each command's code is loaded when it runs: Nest, TypeORM and zod would
// slow every start fivefold.
const groups = {
  'Apps:': [addAppCommands, addExecCommand],
  'Reservations:': [addReservationCommands],
  'The cluster:': [addTopCommand, addClusterCommands, addConfigCommands, addAuditCommands, addWhatifCommands],
  'Access:': [addLoginCommands, addCredentialCommands],
  'Servers:': [addServerCommands, addDemoCommand, addAgentCommand, addBackupCommands],
  'Your shell:': [addCompletionCommands],
};

const lingerMs = 1000;

function version(): string {
  const manifest = readFileSync(join(__dirname, '../../../package.json'), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}

export async function runProgram(argv: string[]): Promise<void> {
  // A reader that has seen enough, such as `head`, is no fault.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') reportFailure(error, false);
  });
  const program = new Command('allot')
    .description('Shares CPU and GPU machines among teams.')
    .version(version())
    .enablePositionalOptions()
    .helpCommand(false)
    .showHelpAfterError('Add --help for the options and examples.')
    .addHelpText(
      'after',
      examples('allot up', 'allot run --count 3 -- printenv ALLOT_INDEX', 'allot run --help'),
    )
    .exitOverride();
  for (const [heading, additions] of Object.entries(groups))
    for (const add of additions) add(program.commandsGroup(heading));

  // Until a command has its options, `--json` may as well belong to the user's own command.
  let json = argv.slice(0, argv.includes('--') ? argv.indexOf('--') : undefined).includes('--json');
  program.hook('preAction', (_, command) => void (json = command.opts().json === true));
  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (!(error instanceof CommanderError)) reportFailure(error, json);
    else if (error.exitCode !== 0) reportWrongUsage(error.message, json);
    // The NATS library keeps its socket to a server that never greeted it, which would keep the process alive.
    setTimeout(() => process.stdout.write('', () => process.exit()), lingerMs).unref();
  }
}
