import { Argument, type Command } from 'commander';
import { examples } from '../input/arguments';
import { type Shell, scripts } from './scripts';

export function addCompletionCommands(program: Command): void {
  program
    .command('completion')
    .description('print the script that makes Tab complete commands, apps and queues')
    .addArgument(new Argument('<shell>').choices(Object.keys(scripts)))
    .addHelpText('after', examples('eval "$(allot completion bash)"', 'eval "$(allot completion zsh)"'))
    .action((shell: Shell) => void process.stdout.write(scripts[shell]));
  program
    .command('complete-words', { hidden: true })
    .description('print what the last of these words may become; the completion scripts call this')
    .argument('[words...]')
    .action(async (words: string[]) => (await import('./complete.js')).complete(program, words));
}
