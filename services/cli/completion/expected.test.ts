import { Command } from 'commander';
import { expectedAt } from './expected';

const program = new Command('allot');
program
  .command('run <command...>')
  .option('-q, --queue <queue>')
  .option('--env <name=value>')
  .option('--gang');
program.command('wait <app...>').option('--config <file...>').option('--json');
program.command('secret', { hidden: true });

test.each([
  ['', ['run', 'wait', 'help']],
  ['run --gang -', ['--queue', '--env', '--gang', '--help']],
  ['run -q ', 'queues'],
  ['run --queue=', 'queues'],
  ['run --queue = a', 'queues'],
  ['run --env A = b -q ', 'queues'],
  ['run -- python --queue ', 'files'],
  ['run python -', 'files'],
  ['wait a b ', 'apps'],
  ['wait --config a ', 'files'],
  ['wait --config a --json ', 'apps'],
])('after "allot %s"', (line, among) => expect(expectedAt(program, line.split(' ')).among).toEqual(among));
