import { type Command, Option } from 'commander';
import type { MomentOptions } from '../connection/reader';
import { assignment, reading, repeated, replying, wholeNumber } from '../input/arguments';
import type { OutputOptions } from '../terminal/output';
import type { AppsOptions, UpdateOptions } from './apps';
import type { ShowLogsOptions } from './logs';
import type { RunOptions } from './run';
import type { SubmitOptions } from './submit';

function withAppOptions(command: Command): Command {
  return command
    .option('-q, --queue <queue>', 'a full path, or a unique last segment')
    .option('--priority <number>', 'higher goes first', wholeNumber(-Infinity))
    .option('--reservation <id>', 'run in this reservation, once it starts')
    .option('--id <id>', 'the same id and request give the same app, however often they are sent');
}

function addRun(program: Command): void {
  withAppOptions(
    replying(
      program,
      'run <command...>',
      'run a command on the cluster and show its output',
      'allot run -- echo hello',
      'allot run --queue train --gpu 1 --memory 16g -- python train.py',
      `allot run --count 50 --max-running 8 --retries 1 -- sh -c 'echo trial $ALLOT_INDEX'`,
    ),
  )
    .usage('[options] -- <command...>')
    .passThroughOptions()
    .option('--name <name>', "the app's name (default: the program's)")
    .option('--tag <tag>', 'a tag; may be repeated', repeated)
    .option('-n, --count <number>', 'how many containers, each with its own ALLOT_INDEX', wholeNumber(1))
    .option('--gang', 'start them all together, and again if one fails')
    .option('--one-per-node', 'never run two of them on one node')
    .option('--memory <size>', 'for each container, such as 512m or 4g; it is stopped if it uses more')
    .option('--vcores <number>', 'for each container', '1')
    .option('--gpu <number>', 'whole GPUs, or a fraction of one')
    .option('--gpu-memory <size>', 'on each GPU')
    .option('--resource <name=amount>', 'any other resource; may be repeated', assignment)
    .option('--partition <name>', 'run only on the nodes of this partition')
    .option('--node <node>', 'prefer this node; may be repeated', repeated)
    .option('--rack <rack>', 'prefer this rack; may be repeated', repeated)
    .option('--strict-locality', 'run only on those nodes and racks')
    .option('-e, --env <name=value>', 'a variable; may be repeated', assignment)
    .option(
      '--export <name>',
      'pass on this variable of yours, or with ALL every one; may be repeated',
      repeated,
    )
    .option('--chdir <folder>', 'start there (default: in your working folder, if the node has it)')
    .addOption(
      new Option('--scratch', 'start in an empty folder, without your PATH or virtualenv').conflicts('chdir'),
    )
    .option(
      '-o, --output <pattern>',
      'also append the output to this file; %a app, %t task, %i index, %n attempt',
    )
    .option('--fail-fast', 'with --count, stop the others once too many have failed')
    .option('--retries <number>', 'how often a failed index runs again', wholeNumber(0))
    .option('--max-failures <number>', 'how many indexes may fail for good', wholeNumber(0))
    .option('--max-running <number>', 'how many containers run at once', wholeNumber(1))
    .option('--max-runtime <duration>', 'stop a container after this long, such as 90s or 2h')
    .option('--lifetime <duration>', 'end the app this long after its submission')
    .option('-d, --detach', "print the app's id and return")
    .action(async (command: string[], options: RunOptions) =>
      (await import('./run.js')).runCommand(command, options),
    );
}

function addUpdate(program: Command): void {
  replying(
    program,
    'update <app>',
    'move an app, or change its priority',
    'allot update sweep-7 --queue batch --priority 2',
  )
    .option('-q, --queue <queue>', 'a full path, or a unique last segment')
    .option('--priority <number>', 'higher goes first', wholeNumber(-Infinity))
    .action(async (id: string, options: UpdateOptions, command: Command) => {
      if (options.queue === undefined && options.priority === undefined)
        command.error('error: give --queue, --priority or both');
      await (await import('./apps.js')).updateApp(id, options);
    });
}

export function addAppCommands(program: Command): void {
  addRun(program);
  withAppOptions(
    replying(
      program,
      'submit <file>',
      'submit an app from a YAML or JSON file',
      'allot submit examples/sweep.yaml --follow',
    ),
  )
    .option('-f, --follow', 'stay with the app, as "allot run" does')
    .action(async (file: string, options: SubmitOptions) =>
      (await import('./submit.js')).submitFile(file, options),
    );
  reading(program, 'apps', 'list apps', 'allot apps --queue train --state running')
    .option('-q, --queue <queue>', 'only those in or under this queue')
    .option('--user <user>', 'only those of this user')
    .addOption(
      new Option('--state <state>', 'only those in this state').choices([
        'pending',
        'running',
        'succeeded',
        'failed',
        'killed',
      ]),
    )
    .option('--tag <tag>', 'only those with this tag')
    .action(async (options: AppsOptions) => (await import('./apps.js')).listApps(options));
  replying(
    program,
    'logs <app>',
    "show an app's output",
    'allot logs sweep-7 --follow',
    'allot logs sweep-7 --index 3',
  )
    .addOption(new Option('-f, --follow', 'go on until the app ends').conflicts(['json', 'task', 'index']))
    .option('--task <name>', 'only this task')
    .option('--index <number>', 'only this index', wholeNumber(0))
    .action(async (id: string, options: ShowLogsOptions) =>
      (await import('./logs.js')).showLogs(id, options),
    );
  reading(
    program,
    'why [app]',
    'say why an app waits, or why yours do',
    'allot why',
    'allot why sweep-7',
  ).action(async (id: string | undefined, options: MomentOptions) => {
    const { explainApp, explainWaiting } = await import('./apps.js');
    await (id === undefined ? explainWaiting(options) : explainApp(id, options));
  });
  addUpdate(program);
  replying(
    program,
    'kill <app>',
    'end an app and stop its containers',
    'allot kill sweep-7 --message "wrong data"',
  )
    .option('-m, --message <text>', 'why; kept with the app')
    .action(async (id: string, options: { message?: string } & OutputOptions) =>
      (await import('./apps.js')).killApp(id, options),
    );
  replying(
    program,
    'erase <app>',
    "delete an ended app's command, env and data",
    'allot erase sweep-7',
  ).action(async (id: string, options: OutputOptions) => (await import('./apps.js')).eraseApp(id, options));
}
