import type { Command } from 'commander';
import { repeated, replying, wholeNumber } from '../input/arguments';
import type { OutputOptions } from '../terminal/output';
import type { RerunOptions } from './rerun';
import type { ShowAppOptions } from './show-app';

export function addInspectCommands(program: Command): void {
  replying(program, 'show <app>', "show an app's state, command, times and containers", 'allot show sweep-7')
    .option('--all', 'list every container (default: the first 50, failures first)')
    .action(async (id: string, options: ShowAppOptions) =>
      (await import('./show-app.js')).showApp(id, options),
    );
  replying(
    program,
    'wait <app...>',
    'wait until apps have ended, and exit as "allot run" would have',
    'allot wait sweep-7 sweep-8 && python plot.py',
  ).action(async (ids: string[], options: OutputOptions) =>
    (await import('./wait.js')).waitForApps(ids, options),
  );
  replying(
    program,
    'rerun <app>',
    'submit an app of yours again, and print the new id',
    'allot rerun sweep-7 --failed',
  )
    .option('--failed', 'only the indexes that did not succeed, under their old numbers')
    .option('-q, --queue <queue>', 'in this queue instead')
    .option('--priority <number>', 'with this priority instead', wholeNumber(-Infinity))
    .option('--max-runtime <duration>', 'with this limit on each container instead')
    .option('--reservation <id>', 'in this reservation instead')
    .option('--no-reservation', 'in no reservation')
    .option('--after <app>', 'after this app instead; may be repeated', (id, earlier?: string[] | false) =>
      repeated(id, earlier || []),
    )
    .option('--no-after', 'after no app')
    .option('--dry-run', 'check it and say when it should start, but submit nothing')
    .option('--id <id>', "the new app's id")
    .option('-f, --follow', 'stay with the app, as "allot run" does')
    .action(async (id: string, options: RerunOptions) => (await import('./rerun.js')).rerunApp(id, options));
}
