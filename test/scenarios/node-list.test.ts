import type { Request } from '#contracts';
import { VirtualCluster } from '../simulator/virtual-cluster';
import { at } from './booking';
import { refusal } from './scenario';

type Asked = Request<'node.list'>;
const resources = { memory: 4096, vcores: 8, gpu: 4 };
const names = ['n10', 'N3', 'n9', 'n:1', 'n01', 'n1'];
let cluster: VirtualCluster;
const list = (body: Asked = {}) => cluster.call('node.list', body);
const ids = async (body: Asked) => (await list(body)).nodes.map(({ id }) => id);
const run = (id: string, node: string, count: number, gpu = 1) =>
  cluster.call('app.submit', {
    id,
    tasks: [{ count, resources: { memory: 1, vcores: 0.001, gpu }, attributes: { name: node } }],
  });
const beat = (id: string, more = {}) =>
  cluster.heartbeat(id, { resources, attributes: { name: id }, ...more });

beforeEach(async () => {
  cluster = await VirtualCluster.start();
  for (const id of names) await beat(id);
  await run('three', 'n9', 3);
  await run('halves', 'n10', 2, 0.5);
});

test('nodes come oldest first, or sorted, with numbers in names by their value and ties by name', async () => {
  const byName = ['n01', 'n1', 'N3', 'n9', 'n10', 'n:1'];
  expect(await ids({})).toEqual(names);
  expect(await ids({ sort: 'id' })).toEqual(byName);
  expect(await ids({ descending: true })).toEqual(byName.toReversed());
  expect(await ids({ sort: 'gpu', descending: true })).toEqual(['n9', 'n10', 'n01', 'n1', 'N3', 'n:1']);
  expect(await ids({ sort: 'containers' })).toEqual(['n01', 'n1', 'N3', 'n:1', 'n10', 'n9']);
});

test('pages of every order add up to the whole list', async () => {
  await beat('n1', { partition: 'a:b', accepting: false });
  for (const sort of ['id', 'state', 'partition', 'containers', 'gpu', 'vcores', 'memory'] as const) {
    for (const descending of [false, true]) {
      const seen: string[] = [];
      let cursor: string | undefined;
      do {
        const page = await list({ sort, descending, cursor, limit: 1 });
        seen.push(page.nodes[0]!.id);
        cursor = page.next;
      } while (cursor);
      expect(seen).toEqual(await ids({ sort, descending }));
    }
  }
});

test('a cursor outlasts its node, and serves only its own order', async () => {
  const { next: cursor } = await list({ sort: 'id', limit: 2 });
  await cluster.call('node.remove', { id: 'n1' });
  expect(await ids({ sort: 'id', cursor })).toEqual(['N3', 'n9', 'n10', 'n:1']);
  for (const body of [{ sort: 'gpu', cursor }, { cursor }, { sort: 'gpu', cursor: 'gpu/x/n1' }] as const)
    await expect(list(body)).rejects.toMatchObject(refusal('invalid', 'cursor'));
});

test('filters combine, and the sums cover all that match, now and in the past', async () => {
  const { seq } = await list();
  await beat('n1', { accepting: false, problem: 'Disk is full' });
  await beat('n01', { devicesOut: { gpu: [2] } });
  await cluster.call('node.update', { id: 'N3', drain: true });
  await cluster.call('node.update', { id: 'n01', drain: true, at: at(900), reason: 'new driver' });
  expect(await ids({ problem: true })).toEqual(['n01', 'n1']);
  expect(await ids({ maintenance: true })).toEqual(['N3', 'n01']);
  expect(await ids({ maintenance: true, problem: false })).toEqual(['N3']);
  expect(await ids({ state: 'drained' })).toEqual(['N3']);
  expect(await ids({ accepting: false })).toEqual(['n1']);
  expect(await ids({ search: ' FULL disk ' })).toEqual(['n1']);
  expect(await ids({ search: 'driver name=n0' })).toEqual(['n01']);
  expect(await ids({ search: '.*' })).toEqual([]);
  expect([await ids({ id: 'n1' }), await ids({ id: 'n2' })]).toEqual([['n1'], []]);
  expect((await list({ sums: true, limit: 1 })).sums).toMatchObject({
    nodes: 6,
    problem: 2,
    maintenance: 2,
    total: { gpu: 23 },
    used: { gpu: 4 },
    free: { gpu: 11 },
  });
  const then = await cluster.call('audit.query', {
    at: seq,
    call: 'node.list',
    with: { sums: true, search: 'n1' },
  });
  expect(then).toMatchObject({ sums: { nodes: 2, problem: 0, total: { gpu: 8 }, used: { gpu: 1 } } });
});

test('a node tells who has each GPU, and who took one out', async () => {
  await beat('n9', { devicesOut: { gpu: [0] } });
  await cluster.call('node.update', { id: 'n9', drain: true, devices: { gpu: [3] } });
  const [node] = (await list({ id: 'n9', gpus: true, users: true })).nodes;
  const [{ user, queue }] = (await cluster.call('app.list')).apps as [any];
  const tenants = [{ app: 'three', user, share: 1 }];
  expect(node!.gpus).toEqual([
    { index: 0, out: true, tenants },
    { index: 1, tenants },
    { index: 2, tenants },
    { index: 3, drained: true, tenants: [] },
  ]);
  expect(node!.users).toMatchObject([{ user, queue, containers: 3, used: { gpu: 3 } }]);
  expect(Object.keys((await list({ id: 'n9' })).nodes[0]!)).not.toContain('gpus');
});

test("a GPU's tenants are cut short, and a node's live containers are those of the whole list", async () => {
  await beat('big', { resources: { memory: 2 ** 20, vcores: 1000, gpu: 4 } });
  await cluster.call('app.submit', {
    id: 'slivers',
    tasks: [{ count: 70, resources: { 'gpu[1]': 0.01 }, attributes: { name: 'big' } }],
  });
  const gpu = (await list({ id: 'big', gpus: true })).nodes[0]!.gpus![1]!;
  expect([gpu.tenants.length, gpu.tenantsLeftOut]).toEqual([64, 6]);
  const all = (await cluster.call('container.list')).containers.filter(({ node }) => node === 'big');
  const asked = { node: 'big', state: 'running', limit: 50 } as const;
  const first = await cluster.call('container.list', asked);
  const second = await cluster.call('container.list', { ...asked, cursor: first.next });
  expect([...first.containers, ...second.containers]).toEqual(all);
});
