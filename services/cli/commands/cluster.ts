import type { Command } from 'commander';
import type { OutputOptions } from '../output';
import { replying } from './arguments';
import { addNodeCommands } from './nodes';

export function addClusterCommands(program: Command): void {
  replying(program, 'nodes', 'list the machines and their use', 'allot nodes').action(
    async (options: OutputOptions) => (await import('../nodes.js')).listNodes(options),
  );
  addNodeCommands(program);
  replying(
    program,
    'queues',
    'show the tree of queues and their use',
    'allot queues',
    'allot queues --partition gpu',
  )
    .option('--partition <name>', 'the figures of this partition')
    .action(async (options: { partition?: string } & OutputOptions) =>
      (await import('../queues.js')).listQueues(options),
    );
}
