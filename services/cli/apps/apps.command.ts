import { type Command, Option } from 'commander';
import { appSorts } from '#contracts/wire';
import type { MomentOptions } from '../connection/reader';
import { assignment, reading, repeated, replying, wholeNumber } from '../input/arguments';
import { interactiveOption, ttyOption } from '../sessions/sessions.command';
import type { OutputOptions } from '../terminal/output';
import type { UpdateOptions } from './apps';
import { allowedAttribute } from './attribute-option';
import { addInspectCommands } from './inspect.command';
import type { KillOptions } from './kill';
import type { AppsOptions } from './list-apps';
import type { ShowLogsOptions } from './logs';
import type { RunOptions } from './run';
import type { SubmitOptions } from './submit';

function withAppOptions(command: Command): Command {
  return command
    .option('-q, --queue <queue>', 'a full path, or a unique last segment')
    .option('--priority <number>', 'higher goes first', wholeNumber(-Infinity))
    .option('--reservation <id>', 'run in this reservation, once it starts')
    .option('--dry-run', 'check it and say when it should start, but submit nothing')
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
    .option('--vcores <number>', "for each container (default: the queue's, or else 1)")
    .option('--gpu <number>', 'whole GPUs, or a fraction of one')
    .option('--gpu-memory <size>', 'on each GPU')
    .option('--resource <name=amount>', 'any other resource; may be repeated', assignment)
    .option('--partition <name>', 'run only on the nodes of this partition')
    .option(
      '--attribute <key=value>',
      'run only on nodes that have it; repeat a key to allow several values',
      allowedAttribute,
    )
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
    .addOption(interactiveOption())
    .addOption(ttyOption())
    .option('--fail-fast', 'with --count, stop the others once too many have failed')
    .option('--retries <number>', 'how often a failed index runs again', wholeNumber(0))
    .option('--max-failures <number>', 'how many indexes may fail for good', wholeNumber(0))
    .option('--max-running <number>', 'how many containers run at once', wholeNumber(1))
    .option(
      '--max-runtime <duration>',
      "stop a container after this long, such as 90s or 2h (default: the queue's)",
    )
    .option(
      '--after <app>',
      'start once this app has succeeded, and fail if it does not; may be repeated',
      repeated,
    )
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
    'move an app, or change its priority or its time limit',
    'allot update sweep-7 --queue batch --priority 2',
    'allot update train-3 --max-runtime 36h',
  )
    .option('-q, --queue <queue>', 'a full path, or a unique last segment')
    .option('--priority <number>', 'higher goes first', wholeNumber(-Infinity))
    .option('--max-runtime <duration>', 'for each container, running ones too, counted from its start')
    .action(async (id: string, options: UpdateOptions, command: Command) => {
      if ((options.queue ?? options.priority ?? options.maxRuntime) === undefined)
        command.error('error: give --queue, --priority or --max-runtime');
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
    .option('--search <words>', 'only those with each word in their id, name, user, queue or tags')
    .option('--after <app>', 'only those that depend on this app')
    .option('--newest', 'newest first')
    .addOption(new Option('--sort <column>', 'in the order of this').choices(appSorts).conflicts('newest'))
    .option('--descending', 'from the highest down')
    .addOption(new Option('--archived', 'archived ones too, newest first unless sorted').conflicts('file'))
    .option('--limit <number>', 'at most so many (default: all, or with --archived 1000)', wholeNumber(1))
    .action(async (options: AppsOptions) => (await import('./list-apps.js')).listApps(options));
  addInspectCommands(program);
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
    'kill [app...]',
    'end apps and stop their containers',
    'allot kill sweep-7 --message "wrong data"',
    'allot kill --mine',
  )
    .option('-m, --message <text>', 'why; kept with the app')
    .option('--mine', 'all of yours that wait or run')
    .action(async (ids: string[], options: KillOptions, command: Command) => {
      if (ids.length > 0 === Boolean(options.mine)) command.error('error: name the apps, or give --mine');
      await (await import('./kill.js')).killApps(ids, options);
    });
  replying(
    program,
    'erase <app>',
    "delete an ended app's command, env and data",
    'allot erase sweep-7',
  ).action(async (id: string, options: OutputOptions) => (await import('./apps.js')).eraseApp(id, options));
}
