import { until } from '../../support/allot-process';
import { ConsoleRig } from '../../support/console-rig';

const resources = { memory: '64Gi', vcores: 32, gpu: 4 };
const reason = '<b>new</b> driver';
const tomorrow = new Date(Date.now() + 86_400_000).toISOString();
let web: ConsoleRig;
/** What `allot nodes --json` gives. */
let nodes: any[];

const shownIds = () => web.page.getByRole('grid').locator('.name').allTextContents();
const shows = (...ids: string[]) => until(async () => (await shownIds()).join() === ids.join());
const sum = (field: string, key: string) => nodes.reduce((all, node) => all + (node[field][key] ?? 0), 0);

beforeAll(async () => {
  web = await ConsoleRig.start('admin');
  const { rig } = web;
  const plain = Array.from({ length: 120 }, (_, place) => `plain-${120 - place}`);
  await Promise.all(
    plain.map((id) => rig.heartbeat(id, { resources: { memory: '32Gi', vcores: 8 }, expiry: '1h' })),
  );
  const beat = (id: string, more = {}) => rig.heartbeat(id, { resources, expiry: '1h', ...more });
  await beat('gpu-10', { devicesOut: { gpu: [0] } });
  await rig.call('app.submit', { id: 'train', tasks: [{ count: 2, resources: { gpu: 1 } }] }, 'ann');
  await until(async () => (await rig.containersOf('train')).length === 2);
  await beat('gpu-9', { accepting: false, problem: 'the disk is full' });
  await beat('gpu-2');
  await rig.call('node.update', { id: 'gpu-10', drain: true, devices: { gpu: [3] }, reason: 'bad fan' });
  await rig.call('node.update', { id: 'gpu-2', drain: true, at: tomorrow, reason });
  ({ nodes } = JSON.parse((await web.cli('nodes', '--json')).stdout));
}, 60_000);

afterAll(async () => {
  await web.stop();
  expect(web.faults).toEqual([]);
});

test('the rows and the sums are those of allot nodes, though only a page is loaded', async () => {
  await web.visit('/nodes');
  await web.sees(`${nodes.length} nodes`);
  const table = (await web.cli('nodes')).stdout.split('\n').map((line) => line.split(/ {2,}/));
  for (const id of ['gpu-2', 'gpu-9', 'gpu-10']) {
    const [, state, , , containers] = table.find(([first]) => first === id)!;
    const { used, total } = nodes.find((node) => node.id === id);
    const cells = await web.cellsOf(id);
    expect(cells.slice(0, 3)).toEqual([id, state, `${used.gpu ?? 0} / ${total.gpu}`]);
    expect([cells[4], cells[6]]).toEqual([`${used.vcores ?? 0} / ${total.vcores}`, containers]);
  }
  const sums = await web.page.getByRole('list', { name: 'Sums' }).getByRole('listitem').allTextContents();
  const figures = (key: string) =>
    ['used', 'total', 'free'].map((field) => sum(field, key).toLocaleString('en'));
  expect(sums.slice(0, 2).map((text) => text.match(/\d(,?\d)*/g))).toEqual([
    figures('gpu'),
    figures('vcores'),
  ]);
  expect(sums[2]).toContain(`of ${(sum('total', 'memory') / 2 ** 20).toFixed(2)} TiB`);
  expect(sums.slice(3)).toEqual(['2 with a problem', '2 with maintenance']);
});

test('sorting, searching and opening reach nodes beyond the first page', async () => {
  await web.visit('/nodes');
  await until(async () => (await shownIds()).slice(0, 4).join() === 'gpu-2,gpu-9,gpu-10,plain-1');
  await web.page.getByRole('button', { name: 'Node', exact: true }).click();
  await until(async () => (await shownIds())[0] === 'plain-120');
  await web.page.getByRole('button', { name: 'Containers' }).click();
  await until(async () => (await shownIds())[0] === 'gpu-10');
  await web.page.getByRole('searchbox').fill('PLAIN-119');
  await shows('plain-119');
  await web.visit('/nodes?id=plain-118');
  await web.sees('32 GiB, 8 vcores', web.page.getByRole('complementary'));
  await until(async () => {
    await web.page.getByRole('grid').press('End');
    return (await shownIds()).includes('plain-120');
  });
});

test('filters find problems and maintenance, and rows say what they are', async () => {
  await web.visit('/nodes');
  await web.page.getByRole('link', { name: '2 with a problem' }).click();
  await shows('gpu-9', 'gpu-10');
  await web.sees('the disk is full', web.row('gpu-9'));
  await web.sees('GPU 0 taken out by the node', web.row('gpu-10'));
  await web.page.getByLabel('State', { exact: true }).selectOption('not accepting');
  await shows('gpu-9');
  await web.visit('/nodes?only=maintenance');
  await shows('gpu-2', 'gpu-10');
  await web.sees(`${reason}: drains`, web.row('gpu-2'));
  await web.sees('bad fan: GPU 3 drained since', web.row('gpu-10'));
  await web.visit('/nodes?only=maintenance&state=lost');
  await web.sees('No node matches');
});

test('an open node tells of each GPU, and links to its apps, users and queues', async () => {
  await web.visit('/nodes?id=gpu-10');
  const [gpus, users] = [web.section('GPUs'), web.section('Users')];
  await web.sees('bad fan', web.section('Maintenance'));
  const labels = await gpus.getByRole('img').evaluateAll((all) => all.map((one: any) => one.title));
  expect(labels).toEqual([
    'GPU 0: taken out by the node',
    'GPU 1: 1 for train of ann',
    'GPU 2: 1 for train of ann',
    'GPU 3: drained by an admin',
  ]);
  const targets = (within: typeof gpus) =>
    within.getByRole('link').evaluateAll((all) => all.map((one: any) => one.hash));
  expect(await targets(gpus)).toContain('#/apps?id=train');
  expect(await targets(users)).toEqual(['#/users?id=ann', '#/queues?id=root.default']);
  await web.sees('bad fan', web.section('Story'));
});

test('a browser keeps the bundle, asks again for the page, and gets long lists compressed', async () => {
  const page = await fetch(web.origin);
  expect(page.headers.get('cache-control')).toContain('max-age=0');
  const [script] = /assets\/[^"]+\.js/.exec(await page.text())!;
  const headers = { 'accept-encoding': 'gzip' };
  const bundle = await fetch(`${web.origin}/${script}`, { headers });
  expect(await bundle.text()).not.toBe('');
  expect(bundle.headers.get('cache-control')).toContain('immutable');
  const list = await fetch(`${web.origin}/api/node.list`, {
    method: 'POST',
    headers: {
      ...headers,
      authorization: `Bearer ${await web.issue('admin')}`,
      'content-type': 'application/json',
    },
    body: '{}',
  });
  expect(await list.json()).toMatchObject({ nodes });
  expect([bundle, list].map((one) => one.headers.get('content-encoding'))).toEqual(['gzip', 'gzip']);
  expect(list.headers.get('cache-control')).toBe('no-store');
});
