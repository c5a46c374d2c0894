import { verify } from '#audit/verify/verify';
import { PayloadKey } from '#runtime/replica/payload-key';
import type { VirtualCluster } from '../simulator/virtual-cluster';
import { forge } from '../support/forgery';
import { Scenario, task } from './scenario';

let cluster: VirtualCluster;
let logged: Error[];
const rowOf = (id: string) => [...cluster.database.tables.payloads.values()].find(({ app }) => app === id)!;
const app = async (id: string) => (await cluster.call('app.get', { id })).app;

/** Two apps have been granted, and the node has not yet asked for its orders. */
async function start(fields: object) {
  const s = await Scenario.start('queues: {default: {}}');
  cluster = s.cluster;
  logged = cluster.collectFaults();
  await s.node('n1', 100, { agent: true });
  await s.submit('victim', { tasks: [task(2, 1, fields)] });
  await s.submit('other', { tasks: [task(1, 1, { command: ['other'] })] });
}

const mismatch = 'does not match its hash';
describe.each([
  ['command', { command: ['honest'] }],
  ['lease', { data: 'honest' }],
])('a %s', (_, fields) => {
  test.each<[string, string, (row: { hash: string; body: string }) => unknown]>([
    ['changed', mismatch, (row) => (row.body = row.body.replace('honest', 'forged'))],
    ['no JSON', mismatch, (row) => (row.body = 'forged')],
    ["another app's", mismatch, (row) => (row.body = rowOf('other').body)],
    ['gone', 'is missing', (row) => cluster.database.tables.payloads.delete(row.hash)],
  ])('whose payload is %s fails with the cause, and other work goes on', async (_, cause, alter) => {
    await start(fields);
    alter(rowOf('victim'));
    expect(await cluster.report('n1')).toMatchObject({ start: [{ app: 'other' }], leases: [] });
    expect(await app('victim')).toMatchObject({ state: 'failed', message: expect.stringContaining(cause) });
    expect(logged.map(({ message }) => message)).toEqual([expect.stringContaining(cause)]);
    expect(JSON.stringify(cluster.events())).not.toMatch(/forged|honest/);
    expect(await verify(cluster.database.commits)).toMatchObject({ ok: true });
  });
});

test('a retry runs once the row has been put back', async () => {
  await start({ command: ['honest'], retries: 1 });
  const { body } = rowOf('victim');
  rowOf('victim').body = body.replace('honest', 'forged');
  await cluster.report('n1');
  rowOf('victim').body = body;
  const { start: orders } = await cluster.report('n1');
  expect(orders.map(({ command }) => command[0]).sort()).toEqual(['honest', 'honest', 'other']);
  expect(await verify(cluster.database.commits)).toMatchObject({ ok: true });
});

test('the log of a gang that lost its payload verifies', async () => {
  await start({ command: ['honest'], gang: true, retries: 1 });
  rowOf('victim').body = 'forged';
  for (let round = 0; round < 4; round++) await cluster.report('n1');
  expect(await app('victim')).toMatchObject({ state: 'failed' });
  expect(await verify(cluster.database.commits)).toMatchObject({ ok: true });
});

test.each([{ exitCode: 1 }, { error: undefined }, { cause: 1 }, { outcome: 'done' }])(
  'a withheld payload is no ground for an end with %j',
  async (change) => {
    await start({ command: ['honest'] });
    rowOf('victim').body = 'forged';
    await cluster.report('n1');
    const { seq, verdict } = await forge(cluster.database.commits, { type: 'container.ended' }, change);
    expect(verdict).toMatchObject({ error: { seq, message: expect.stringContaining('exited') } });
  },
);

test('all containers of a task cost one check', async () => {
  await start({ command: ['honest'] });
  const matches = jest.spyOn(PayloadKey.prototype, 'matches');
  for (let round = 0; round < 3; round++) expect((await cluster.report('n1')).start).toHaveLength(3);
  expect(matches).toHaveBeenCalledTimes(2);
  matches.mockRestore();
});

test('any data that a caller can send matches, for its own app and key alone', async () => {
  const data = JSON.parse('{"b":[1e21,-0,0.1,null],"2":"\\u2028é🚀","1":{"toJSON":1},"a":{}}');
  await start({ command: ['honest'], env: { Z: '1', A: '2' }, data });
  const [row, key] = [rowOf('victim'), new PayloadKey(await cluster.database.store().secret())];
  expect(key.matches(row)).toBe(true);
  expect(key.matches({ ...row, app: 'other' })).toBe(false);
  expect(key.matches({ ...row, body: row.body.replace('{', '{"command":["forged"],') })).toBe(false);
  expect(new PayloadKey('replaced').matches(row)).toBe(false);
});
