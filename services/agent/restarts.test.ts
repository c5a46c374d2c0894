import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AgentRig, alive } from '../../test/support/agent-rig';
import { type AllotProcess, until } from '../../test/support/allot-process';

let rig: AgentRig;
let agent: AllotProcess;

beforeAll(async () => {
  rig = await AgentRig.start();
  agent = await rig.agent();
});
afterAll(() => rig.stop());

/** Prints its pid and its monitor's, and goes on at SIGUSR1. */
const waiting = (then: string) => [
  'sh',
  '-c',
  `trap '${then}' USR1; echo $$ $PPID; while :; do sleep 0.05; done`,
];

test.each(['SIGKILL', 'SIGTERM'] as const)(
  'through %s, one job runs on, and the end of another is kept',
  async (signal) => {
    const [long, short] = [
      await rig.submit(waiting('echo after; exit 3')),
      await rig.submit(waiting('echo meanwhile; exit 0')),
    ];
    const [[longPid], shortPids] = [await rig.pidsOf(long), await rig.pidsOf(short)];
    await agent.end(signal);
    process.kill(shortPids[0]!, 'SIGUSR1');
    // With no job and no agent, the monitor exits too.
    await until(() => alive(shortPids).length === 0);
    agent = await rig.agent();
    process.kill(longPid!, 'SIGUSR1');
    expect(await rig.result(short)).toMatchObject({
      reason: 'exited',
      exitCode: 0,
      stdout: expect.stringContaining('meanwhile'),
    });
    expect(await rig.result(long)).toMatchObject({
      reason: 'exited',
      exitCode: 3,
      stdout: expect.stringContaining('after'),
    });
    expect((await rig.containersOf(long.app)).length + (await rig.containersOf(short.app)).length).toBe(2);
  },
);

test('a job that was killed while the agent was away is ended by the next one', async () => {
  const container = await rig.submit(waiting(''));
  const pids = await rig.pidsOf(container);
  await agent.end('SIGKILL');
  await rig.services.call('app.kill', { id: container.app });
  agent = await rig.agent();
  expect([(await rig.ended(container)).reason, alive(pids.slice(0, 1))]).toEqual(['killed', []]);
});

test('a job that was extended while the agent was away runs on, and saves its work when its time is up', async () => {
  const script = 'trap "sleep 0.2; echo saved; exit 0" TERM; echo $$ $PPID; sleep 600 & wait';
  const container = await rig.submit(['sh', '-c', script], { maxRuntime: 5 });
  const limitTo = (maxRuntime: number) => rig.services.call('app.update', { id: container.app, maxRuntime });
  const [pid] = await rig.pidsOf(container);
  await agent.end('SIGKILL');
  await limitTo(600);
  await sleep(9500);
  agent = await rig.agent();
  const journals = join(rig.scratch, 'n1', 'running');
  const journal = readdirSync(journals).find((key) => key.startsWith(`${container.id}.`))!;
  await until(() => readFileSync(join(journals, journal), 'utf8').includes('{"retimed":{"maxRuntime":600}}'));
  expect(alive([pid!])).toEqual([pid]);
  await limitTo((Date.now() - Date.parse(container.startedAt)) / 1000 + 3);
  expect(await rig.result(container)).toMatchObject({
    reason: 'timeout',
    exitCode: 0,
    stdout: expect.stringContaining('saved'),
  });
});

test('SIGINT ends the jobs, and even one that then exits with 0 runs again', async () => {
  const first = await rig.submit([
    'sh',
    '-c',
    '[ $ALLOT_ATTEMPT = 2 ] && exit; trap "exit 0" TERM; echo $$ $PPID; sleep 600 & wait',
  ]);
  const pids = await rig.pidsOf(first);
  await agent.end('SIGINT');
  expect(await rig.ended(first)).toMatchObject({ reason: 'node-lost', exitCode: 0 });
  await until(() => alive(pids).length === 0);
  agent = await rig.agent();
  await until(async () => (await rig.containersOf(first.app))[1]?.exitCode === 0);
});

test('a job whose monitor is killed leaves no process, and runs again at no cost', async () => {
  const first = await rig.submit([
    'sh',
    '-c',
    '[ $ALLOT_ATTEMPT = 2 ] && exit; setsid sleep 600 & echo $PPID $$ $!; wait',
  ]);
  const pids = await rig.pidsOf(first);
  process.kill(pids[0]!, 'SIGKILL');
  expect([(await rig.ended(first)).reason, alive(pids)]).toEqual(['node-lost', []]);
  await until(async () => (await rig.services.call('app.get', { id: first.app })).app.state === 'succeeded');
});

test('an end that came while the services were down is reported, even by the next agent', async () => {
  const container = await rig.submit(waiting('exit 0'));
  const [pid] = await rig.pidsOf(container);
  await rig.services.processes[0]!.end('SIGKILL');
  process.kill(pid!, 'SIGUSR1');
  await until(() => alive([pid!]).length === 0);
  await agent.end('SIGINT');
  await rig.services.serve('all');
  agent = await rig.agent();
  expect(await rig.ended(container)).toMatchObject({ reason: 'exited', exitCode: 0, attempt: 1 });
});

test('with no agent and no folder, a monitor ends its job and exits', async () => {
  const pids = await rig.pidsOf(await rig.submit(waiting('')));
  expect(alive(pids)).toHaveLength(2);
  await agent.end('SIGKILL');
  rmSync(join(rig.scratch, 'n1'), { recursive: true });
  await until(() => alive(pids).length === 0);
});
