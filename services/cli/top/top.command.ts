import { type Command, InvalidArgumentError } from 'commander';
import { examples } from '../input/arguments';
import type { TopOptions } from './top';

function seconds(text: string): number {
  const value = Number(text.replace(/s$/, ''));
  if (value >= 1 && value <= 3600) return value;
  throw new InvalidArgumentError('It must be from 1 to 3600 seconds.');
}

export function addTopCommand(program: Command): void {
  program
    .command('top')
    .description('watch queues, GPUs, and what your jobs really use')
    .option('--interval <seconds>', 'the pause between refreshes', seconds, 3)
    .option('--once', 'print one frame, as when the output is no terminal')
    .addHelpText('after', examples('allot top', 'allot top --once'))
    .action(async (options: TopOptions) => (await import('./top.js')).top(options));
}
