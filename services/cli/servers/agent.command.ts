import type { Command } from 'commander';
import type { AgentFlags } from '../../agent/settings';

const collect = (list: string, earlier: string[] = []): string[] => [...earlier, list];

const examples = `
Examples:
  allot agent
  allot agent --node gpu-07 --partition a100 --reserved memory=4g,vcores=1
  allot agent --node small --resources memory=8g,vcores=4,gpu=0`;

/** For `agent`, and for `up`, which passes them on. */
export function addAccountOptions(command: Command): Command {
  return command
    .option('--as-submitter', "under root, run each job as the Unix account with its user's name")
    .option('--job-user <name>', 'under root, run all jobs as this account (default: a uid for each user)')
    .option(
      '--trust <user>',
      "not under root, also run this user's commands, or with '*' everybody's (default: only admins')",
      collect,
    );
}

/** For `agent`, and for `up`, which passes them on. */
export function addHealthOptions(command: Command): Command {
  return command
    .option(
      '--health-script <path>',
      'take no new work while this script fails, or prints a line that begins with ERROR',
    )
    .option('--health-interval <duration>', 'the pause between its runs (default: 1m)')
    .option('--health-timeout <duration>', 'a run that takes longer has failed (default: 1m)');
}

export function addAgentCommand(program: Command): void {
  addHealthOptions(addAccountOptions(program.command('agent')))
    .description('run containers on this machine')
    .option('--node <id>', "the node's id (default: the host's name)")
    .option('--resources <key=amount,...>', 'offer these in place of what is detected, key by key', collect)
    .option('--reserved <key=amount,...>', 'keep these back for the system', collect)
    .option('--attributes <key=value,...>', 'what tasks can select this node by', collect)
    .option('--partition <name>', 'join this partition')
    .option('--rack <name>', 'the rack that the machine is in')
    .option('--address <host>', "where others reach this machine (default: the host's name)")
    .option('--folder <path>', "holds the containers' folders (default: agent/<id> in ALLOT_HOME)")
    .option('--kill-grace <duration>', 'time between SIGTERM and SIGKILL', '10s')
    .option(
      '--session-timeout <duration>',
      'hang up an interactive session whose client is silent this long',
      '2m',
    )
    .option('--max-output <size>', "keep this much of each container's newest output", '16Mi')
    .option(
      '--keep <duration>',
      "keep an ended container's folder and output this long, while the disk has room",
      '30d',
    )
    .option('--keep-count <number>', 'keep at most this many such folders', '1000000')
    .addHelpText('after', examples)
    .action(async (flags: AgentFlags, command: Command) =>
      (await import('./serve-agent.js')).serveAgent(flags, command),
    );
}
