// A log as format 1 stores it, which every later version must read the same way.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { Cluster } from '#core/cluster/cluster';
import { listApps } from '#core/views/apps';
import { listContainers } from '#core/views/containers';
import { listNodes } from '#core/views/node-list';
import { listQueues } from '#core/views/queues';
import { migrate } from '#runtime/postgres/migrate';
import { readCommits } from '#runtime/postgres/read-commits';
import { foldCommit } from '#runtime/replica/follower';
import { allot } from '../support/allot-process';
import { freshDatabase } from '../support/servers';

const lines = readFileSync(join(__dirname, 'format-1.jsonl'), 'utf8').trim().split('\n');
const everything = { limit: 100 };
let url: string;

beforeAll(async () => {
  url = await freshDatabase();
  await migrate(url);
  const client = new Client(url);
  await client.connect();
  await client
    .query('INSERT INTO allot.commits SELECT * FROM json_populate_recordset(NULL::allot.commits, $1)', [
      `[${lines.join()}]`,
    ])
    .finally(() => client.end());
});

async function stateAt(seq: number) {
  const state = new Cluster();
  for await (const commit of readCommits(url)) if (commit.lastSeq <= seq) foldCommit(state, commit);
  expect(state.seq).toBe(seq);
  return state;
}

test('the whole sample verifies', async () => {
  // Written out here, so that a changed sample cannot hide a change in how hashes are made.
  const anchor = '36:da6ccea429e28c85cfe974516f7c868a4f47b8521067e19e34f899d2f2fd5bb1';
  const { last_seq: seq, hash } = JSON.parse(lines.at(-1)!);
  // The sample is the log alone, without its archive.
  expect(await allot(['audit', 'repair'], { ALLOT_DATABASE_URL: url })).toMatchObject({ status: 0 });
  const run = await allot(['audit', 'verify', '--anchor', anchor, '--json'], { ALLOT_DATABASE_URL: url });
  expect(run.json()).toMatchObject({ ok: true, seq, hash });
});

test('it gives the queues and the nodes', async () => {
  const state = await stateAt(36);
  expect(state.configVersion).toBe(2);
  expect(listQueues(state, everything).queues).toMatchObject([
    { path: 'root' },
    { path: 'root.etl', capacity: 0.4, maxCapacity: 0.8, used: { memory: 1536, vcores: 1.5 } },
    { path: 'root.ml', capacity: 0.6, maxCapacity: 1, used: { memory: 2048, vcores: 2, gpu: 0.5 } },
  ]);
  expect(listNodes(state, everything).nodes).toMatchObject([
    { id: 'cpu-1', state: 'running', total: { memory: 16384 }, containers: 2, attributes: { os: 'linux' } },
    { id: 'gpu-1', state: 'running', total: { memory: 16384, gpu: 2 }, containers: 1, agent: true },
    { id: 'edge-1', state: 'lost', partition: 'edge', containers: 0 },
  ]);
});

test('it gives the apps, without the retired one', async () => {
  const { apps } = listApps(await stateAt(36), everything);
  expect(apps.toSorted((one, other) => one.id.localeCompare(other.id))).toMatchObject([
    { id: 'crash', user: 'bob', state: 'failed', message: expect.stringContaining('out of memory') },
    { id: 'nightly', user: 'ann', state: 'running', queue: 'root.etl', priority: 4, askedPriority: 1 },
    { id: 'stranded', user: 'bob', running: 0, pending: 1, submittedAt: '2026-12-25T19:24:26.130Z' },
    { id: 'train', user: 'bob', state: 'killed', message: 'wrong data' },
  ]);
});

test('it gives the containers, without the retired one', async () => {
  const { containers } = listContainers(await stateAt(36), everything);
  expect(containers.toSorted((one, other) => one.id.localeCompare(other.id))).toMatchObject([
    { id: 'c-1-16', app: 'stranded', node: 'edge-1', state: 'ended', reason: 'node-lost' },
    { id: 'c-1-21', app: 'nightly', task: 'master', node: 'cpu-1', state: 'running' },
    { id: 'c-1-23', app: 'nightly', index: 0, state: 'ended', reason: 'released' },
    { id: 'c-1-25', app: 'nightly', index: 1, attempt: 1, state: 'ended', exitCode: 1 },
    { id: 'c-1-28', app: 'nightly', task: 'load', index: 1, attempt: 2, state: 'running' },
    { id: 'c-1-30', app: 'train', node: 'gpu-1', state: 'stopping', resources: { 'gpu[1]': 0.5 } },
    { id: 'c-1-32', app: 'crash', state: 'ended', exitCode: 3, error: 'out of memory' },
  ]);
});

test('it gives a made queue, holds and a moved app', async () => {
  const state = await stateAt(43);
  expect(listQueues(state, everything).queues.slice(1)).toMatchObject([
    { path: 'root.etl', apps: 0 },
    { path: 'root.ml', used: { memory: 3584 } },
    { path: 'root.labs', leaf: false },
    { path: 'root.labs.cy', apps: 1, held: { memory: 32768 } },
  ]);
  expect(
    listApps(state, everything).apps.filter(({ id }) => id === 'nightly' || id === 'wide'),
  ).toMatchObject([
    { queue: 'root.ml', priority: 7 },
    { pending: 2, expiresAt: '2026-12-25T20:25:00.400Z' },
  ]);
});

test('it gives ended holds, drains and a removed queue', async () => {
  const [during, after] = [await stateAt(54), await stateAt(55)];
  expect([...during.queues.keys()]).toEqual(['root', 'root.etl', 'root.ml', 'root.labs']);
  expect(listNodes(during, everything).nodes.slice(0, 2)).toMatchObject([
    { state: 'draining', drainUntil: '2026-12-25T19:26:02.800Z', used: { memory: 16384 }, holds: [] },
    { state: 'drained', containers: 0, holds: [] },
  ]);
  expect(listNodes(after, everything).nodes[0]).toMatchObject({ state: 'running', containers: 1 });
});

test('it gives a container that is warned, spared, warned again and taken', async () => {
  const victimAt = async (seq: number) =>
    listContainers(await stateAt(seq), everything).containers.find(({ id }) => id === 'c-1-47');
  expect(await victimAt(62)).toMatchObject({ state: 'running', preemptAt: '2026-12-25T19:25:08.000Z' });
  expect((await victimAt(64))!.preemptAt).toBeUndefined();
  expect(await victimAt(70)).toMatchObject({ state: 'ended', reason: 'preempted' });
});

test('it gives a reservation, and the room that is kept for it', async () => {
  const factsAt = async (seq: number) => {
    const { reservations, pastReservations } = await stateAt(seq);
    const { state, rooms, offsetMs } = reservations.get('minutely') ?? pastReservations.get('minutely')!;
    return [state, rooms.length, offsetMs];
  };
  expect(await Promise.all([73, 76, 77, 78].map(factsAt))).toEqual([
    ['booked', 2, 0],
    ['started', 1, 0],
    ['booked', 0, 60_000],
    ['deleted', 0, 60_000],
  ]);
});

test('it gives a credential until it is revoked', async () => {
  const holder = { kind: 'node', name: 'east.' } as const;
  expect((await stateAt(79)).credentials.of(holder)).toMatchObject({
    by: 'admin',
    tokenHash: '1'.repeat(64),
  });
  expect((await stateAt(80)).credentials.of(holder)).toBeUndefined();
});

test('it gives the epoch after a restore', async () => {
  expect(await stateAt(82)).toMatchObject({ epoch: 31_001_129, restores: [{ seq: 82 }] });
});
