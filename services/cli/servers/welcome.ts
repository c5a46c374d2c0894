import { type Client, connect } from '#client';
import type { Connection } from '#client/home/connection';
import { streamApp } from '../apps/app-output';
import { describeError, isExpected } from '../terminal/failures';
import { say, warn } from '../terminal/output';

const timeoutMs = 20_000;
const command = ['sh', '-c', 'echo "Hello from $(uname -n), in container $ALLOT_CONTAINER."'];

/** No queue is named where the default one exists. */
async function chooseQueue(client: Client): Promise<string | undefined> {
  const leaves: string[] = [];
  for await (const { path, leaf, state } of client.list('queue.list'))
    if (leaf && state === 'running') leaves.push(path);
  return leaves.includes('root.default') ? undefined : leaves[0];
}

async function runFirstJob(client: Client, queue: string | undefined, stopped?: AbortSignal): Promise<void> {
  const { id } = (await client.call('app.submit', { name: 'welcome', queue, tasks: [{ command }] })).app;
  say(`\nRunning a first job, ${id}:`);
  const late = AbortSignal.timeout(timeoutMs);
  try {
    const signal = stopped ? AbortSignal.any([late, stopped]) : late;
    const { app } = await streamApp(client, id, { signal, stdout: process.stdout });
    say(`It ${app.state === 'killed' ? 'was killed' : app.state}. ${app.message ?? ''}`.trimEnd());
  } catch (error) {
    if (!late.aborted || !isExpected(error)) throw error;
    const { reasons } = await client.call('app.why', { id, outlook: false });
    await client.call('app.kill', { id, message: 'The welcome job did not finish in time.' });
    warn([`The first job did not finish, and is withdrawn. ${reasons[0]?.message ?? ''}`]);
  }
}

function suggest(queue: string | undefined): void {
  // The commands are pasted into a shell, and a queue's name may be any text.
  const word = queue && /[^\w.-]/.test(queue) ? `'${queue.replaceAll("'", `'\\''`)}'` : queue;
  const run = word ? `run --queue ${word}` : 'run';
  const steps = [
    ['demo', 'three teams on simulated GPUs'],
    [`${run} --count 3 -- printenv ALLOT_INDEX`, 'a job of your own'],
    [`${run} --detach --gpu 64 -- nvidia-smi`, 'one that has to wait'],
    ['why', 'why it waits'],
    ['queues', 'who uses what'],
    ['--help', 'every command'],
  ] as const;
  const width = Math.max(...steps.map(([line]) => line.length));
  say('\nTry these in another terminal, in this folder:');
  if (process.env.ALLOT_HOME) say(`  export ALLOT_HOME='${process.env.ALLOT_HOME.replaceAll("'", `'\\''`)}'`);
  for (const [line, purpose] of steps) say(`  npx allot ${line.padEnd(width)}  # ${purpose}`);
}

/** Runs one real job and says what to try next. It never throws: the cluster is up whatever happens to the job. */
export async function welcome(
  { natsUrl }: Pick<Connection, 'natsUrl'>,
  stopped?: AbortSignal,
): Promise<void> {
  let client: Client | undefined;
  try {
    client = await connect({ natsUrl, user: 'admin', deadlineMs: 5000 });
    const queue = await chooseQueue(client);
    await runFirstJob(client, queue, stopped);
    suggest(queue);
  } catch (error) {
    if (!stopped?.aborted || !isExpected(error))
      warn([`The first job could not run: ${describeError(error)}`]);
  } finally {
    await client?.close();
  }
}
