import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, connect } from '#client';
import { Refusal, printable } from '#contracts/wire';
import { outputClosed, stopSignal } from '#os/signals';
import { expectedMessage, isExpected } from '../terminal/failures';
import { say } from '../terminal/output';
import { clearAway } from './clear-away';
import type { DemoCluster } from './demo-cluster';
import { DemoScript } from './script';
import { setUp } from './set-up';

export interface DemoOptions {
  once?: boolean;
  clean?: boolean;
  force?: boolean;
}

const deadlineMs = 12_000;

/** A call is never cut short, so that cleaning up finds whatever it made. */
function reach(clients: Map<string | undefined, Client>, signal: AbortSignal): DemoCluster {
  const as = async (user?: string): Promise<Client> => {
    if (!clients.has(user)) clients.set(user, await connect({ user, deadlineMs }));
    return clients.get(user)!;
  };
  return {
    call: async (call, body, user) => (await as(user)).call(call, ...([body] as never)),
    register: async (node, body) => (await (await as()).heartbeat(node, body)).stop(),
    sleep: (forMs) => sleep(forMs, undefined, { signal }),
    nowMs: () => Date.now(),
  };
}

async function perform(cluster: DemoCluster, once = false): Promise<void> {
  say('Three teams share a simulated cluster of 64 GPUs. Nothing really runs on it.');
  say('Watch them in the console, whose link "allot up" printed. Ctrl-C removes it all.\n');
  const script = await DemoScript.begin(cluster, (line) => say(printable(line)));
  const borrower = await script.tellStory();
  if (once) return;
  say('\nThe teams go on working until Ctrl-C. In another terminal, try:');
  for (const command of ['queues', 'reservations', `why ${borrower}`, `audit explain ${borrower}`])
    say(`  allot ${command}`);
  await script.goOn();
}

async function clean(cluster: DemoCluster): Promise<void> {
  const found = await clearAway(cluster).catch((error: unknown) => {
    throw new Refusal(
      'unavailable',
      `The demo is not yet removed. ${expectedMessage(error)} "allot demo --clean" tries again.`,
    );
  });
  say(found ? "The demo's nodes and queues are removed. The log keeps its history." : 'No demo is here.');
}

async function run(cluster: DemoCluster, { once, force }: DemoOptions, signal: AbortSignal): Promise<void> {
  const add = await setUp(cluster, force);
  try {
    await add();
    await perform(cluster, once);
  } catch (error) {
    if (!signal.aborted || !isExpected(error)) throw error;
  } finally {
    say('');
    await clean(cluster);
  }
}

export async function demo(options: DemoOptions): Promise<void> {
  const clients = new Map<string | undefined, Client>();
  const signal = AbortSignal.any([stopSignal(), outputClosed()]);
  const cluster = reach(clients, signal);
  try {
    await (options.clean ? clean(cluster) : run(cluster, options, signal));
  } finally {
    await Promise.all([...clients.values()].map((client) => client.close()));
  }
}
