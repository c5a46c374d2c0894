import { type Command, Option } from 'commander';
import { exportOption, repeated, replying } from '../input/arguments';
import type { SimulateOptions, WhatifOptions } from './whatif';

const addNodes = (): Option =>
  new Option(
    '--add-nodes <COUNTxRESOURCES...>',
    'more nodes, such as 4xmemory=64g,vcores=16,gpu=2',
  ).argParser(repeated);

export function addWhatifCommands(program: Command): void {
  replying(
    program,
    'whatif',
    'replay the real history under another configuration, or with more nodes',
    'allot whatif --config new.yaml --from "7d ago"',
    'allot whatif --add-nodes 4xmemory=64g,vcores=16,gpu=2',
  )
    .option('--config <file...>', 'the files of the new configuration (default: as it was)')
    .addOption(addNodes())
    .option('--from <time>', 'start from the work that was live then (default: the start of the log)')
    .option('--to <time>', 'stop then (default: the end of the log)')
    .addOption(exportOption())
    .action(async (options: WhatifOptions) => (await import('./whatif.js')).whatif(options));
  replying(
    program,
    'simulate [trace...]',
    'run a trace of nodes and apps in virtual time; needs no cluster',
    'allot simulate week.jsonl --config new.yaml --against old.yaml',
    'allot simulate openb_node_list_all_node.csv openb_pod_list_default.csv',
  )
    .usage('<trace...> [options]')
    .option('--config <file...>', "the configuration (default: the trace's queues, with equal shares)")
    .option('--against <file...>', 'a configuration to compare it with')
    .addOption(addNodes())
    .action(async (traces: string[], options: SimulateOptions, command: Command) => {
      if (traces.length === 0)
        command.error(
          "error: missing required argument 'trace'; name it first, since --config, --against and --add-nodes take all the words that follow them",
        );
      await (await import('./whatif.js')).simulate(traces, options);
    });
}
