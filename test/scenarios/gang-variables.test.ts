import { Cluster } from '#core/cluster/cluster';
import type { Node } from '#core/cluster/entities';
import { evolve } from '#core/cluster/evolve/evolve';
import { SnapshotReader } from '#core/cluster/restore';
import { snapshotOf } from '#core/cluster/snapshot';
import { gangPortFor } from '#core/placement/gang-port';
import { Scenario, task } from './scenario';

let s: Scenario;
beforeEach(async () => {
  s = await Scenario.start('{}');
  for (const id of ['n1', 'n2']) {
    const resources = { memory: 9, vcores: 9, gpu: 2 };
    await s.node(id, 9, { agent: true, address: `${id}.test`, resources });
  }
});

const submit = (id: string, more = {}) =>
  s.submit(id, { tasks: [task(2, 1, { gang: true, onePerNode: true, command: ['train'], ...more })] });
const startsOf = async (id: string) =>
  [...(await s.cluster.report('n1')).start, ...(await s.cluster.report('n2')).start]
    .filter(({ app }) => app === id)
    .sort((a, b) => a.index - b.index);

test('all members are told where the first listens, and only its node checks the port', async () => {
  await submit('a');
  const starts = await startsOf('a');
  const [address, port] = [`${starts[0]!.node}.test`, s.cluster.events('container.granted')[0]!.port];
  expect(starts.map((start) => start.port)).toEqual([expect.any(Number), undefined]);
  expect(starts.map(({ env }) => env)).toMatchObject(
    ['0', '1'].map((rank) => ({
      ...{ MASTER_ADDR: address, MASTER_PORT: `${port}`, RANK: rank, WORLD_SIZE: '2' },
      ...{ NODE_RANK: rank, LOCAL_RANK: '0', PET_MASTER_ADDR: address, PET_MASTER_PORT: `${port}` },
      ...{ PET_NODE_RANK: rank, PET_NNODES: '2', PET_NPROC_PER_NODE: '1' },
    })),
  );
  expect(await startsOf('a')).toEqual(starts);
});

test("the task's own values stand, and torchrun gets a process for each GPU", async () => {
  await submit('a', { env: { MASTER_PORT: 5, WORLD_SIZE: 4 }, resources: { memory: 1, gpu: 2 } });
  const [{ env, port }] = (await startsOf('a')) as [any];
  expect(env).toMatchObject({
    MASTER_PORT: '5',
    PET_MASTER_PORT: '5',
    WORLD_SIZE: '4',
    PET_NPROC_PER_NODE: '2',
  });
  expect([port, env.LOCAL_RANK]).toEqual([undefined, undefined]);
});

test('a task that is no gang gets none of them', async () => {
  await submit('a', { gang: false });
  const [first] = await startsOf('a');
  expect(Object.keys(first!.env).filter((name) => !/^(ALLOT|CUDA)_/.test(name))).toEqual([]);
});

test('a gang whose port is refused starts again on another, with no retry', async () => {
  await submit('a');
  const [first, second] = await startsOf('a');
  await s.cluster.report(first!.node, { finished: [{ id: first!.id, reason: 'node-lost' }] });
  await s.cluster.report(second!.node, { finished: [{ id: second!.id, exitCode: 143 }] });
  const again = await startsOf('a');
  expect(again.map(({ attempt, env }) => [attempt, env.MASTER_PORT])).toEqual(
    Array(2).fill([2, `${again[0]!.port}`]),
  );
  expect(again[0]!.port).not.toBe(first!.port);
});

test("a running gang's port is passed over on its node, also after a snapshot", async () => {
  await submit('a');
  const state = new Cluster();
  for (const event of s.cluster.events()) evolve(state, event, 0);
  const reader = new SnapshotReader();
  for (const record of snapshotOf(state)) reader.add(record);
  const { seq, node, port } = s.cluster.events('container.granted')[0]!;
  const there: Node = reader.finish().nodes.get(node)!;
  expect([gangPortFor(seq + 7000), gangPortFor(seq + 7000, there)]).toEqual([port, port! + 1]);
});
