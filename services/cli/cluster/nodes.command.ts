import type { Command } from 'commander';
import type { Request } from '#client';
import type { MaintenanceOptions } from '#config/requests/maintenance';
import { addIssuing } from '../credentials/credentials.command';
import { replying } from '../input/arguments';
import type { OutputOptions } from '../terminal/output';

async function update(change: Request<'node.update'>, options: OutputOptions): Promise<void> {
  await (await import('./node-changes.js')).updateNode(change, options);
}

type DrainOptions = MaintenanceOptions & OutputOptions & { timeout?: string };

async function setDrain(id: string, drain: boolean, options: DrainOptions): Promise<void> {
  const { windowOf } = await import('#config/requests/maintenance');
  await update({ id, drain, timeout: options.timeout, ...windowOf(options, drain) }, { json: options.json });
}

function withDevices(command: Command): Command {
  const collect = (text: string, earlier: string[] = []): string[] => [...earlier, text];
  return command
    .option('--gpu <numbers>', 'only these GPUs, such as 3 or 0,2', collect)
    .option('--device <name=numbers>', 'only these instances of another device, such as fpga=0', collect);
}

export function addNodeCommands(program: Command): void {
  const node = program.command('node').description('admit, drain, revive, move or remove a machine');
  addIssuing(node, 'node', 'n7', 'east.    # every node whose id starts so');
  withDevices(
    replying(
      node,
      'drain <node>',
      'place nothing more on it or on some of its devices, now or from a time',
      'allot node drain n7 --timeout 2h',
      'allot node drain n7 --at "friday 9:00" --until "friday 12:00" --reason "new driver"',
      'allot node drain n7 --gpu 3 --reason "ECC errors"',
    ),
  )
    .option('--at <time>', 'drain then; before that, only work that ends in time starts there')
    .option('--until <time>', 'use it again from then')
    .option('--reason <text>', 'shown in "nodes" and "why"')
    .option('--timeout <duration>', 'stop what still runs this long after the drain has started')
    .action((id: string, options: DrainOptions) => setDrain(id, true, options));
  withDevices(
    replying(
      node,
      'revive <node>',
      'end or cancel its drain, and use it again',
      'allot node revive n7',
      'allot node revive n7 --gpu 3',
    ),
  )
    .option('--at <time>', 'cancel only the drain that starts then')
    .action((id: string, options: DrainOptions) => setDrain(id, false, options));
  replying(
    node,
    'partition <node> [partition]',
    "move it to a partition; '' is the default one",
    'allot node partition n7 fast',
    'allot node partition n7 --reset',
  )
    .option('--reset', "let the node's heartbeat choose again")
    .action(
      (
        id: string,
        partition: string | undefined,
        options: { reset?: true } & OutputOptions,
        command: Command,
      ) => {
        if ((partition === undefined) !== Boolean(options.reset))
          command.error('error: give either a partition or --reset');
        return update({ id, partition: partition ?? null }, options);
      },
    );
  replying(
    node,
    'remove <node>',
    'forget it, end its containers, and revoke its credential',
    'allot node remove n7',
  ).action(async (id: string, options: OutputOptions) =>
    (await import('./node-changes.js')).removeNode(id, options),
  );
}
