import { type Command, Option } from 'commander';
import { examples, wholeNumber } from '../input/arguments';
import type { ExecOptions } from './exec';

const [inputHelp, terminalHelp] = [
  'pass on your standard input',
  'give the command a terminal; -it for a shell',
];
/** A session has one command, and one client that stays with it. */
const unattended = ['detach', 'count', 'gang', 'retries'];

export const interactiveOption = (): Option =>
  new Option('-i, --interactive', inputHelp).conflicts(unattended);
export const ttyOption = (): Option =>
  new Option('-t, --tty', terminalHelp).conflicts([...unattended, 'output']);

export function addExecCommand(program: Command): void {
  program
    .command('exec <app> <command...>')
    .description('run a command inside a running container')
    .usage('<app> [options] -- <command...>')
    .addHelpText(
      'after',
      examples('allot exec sweep-7 --index 3 -- nvidia-smi', 'allot exec train -it -- bash'),
    )
    .option('--task <name>', 'in a container of this task')
    .option('--index <number>', 'in this index (default: the lowest that runs)', wholeNumber(0))
    .option('-i, --interactive', inputHelp)
    .option('-t, --tty', terminalHelp)
    .action(async (app: string, command: string[], options: ExecOptions) =>
      (await import('./exec.js')).execCommand(app, command, options),
    );
}
