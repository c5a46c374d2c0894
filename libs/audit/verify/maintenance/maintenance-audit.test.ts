import type { Commit } from '#runtime/replica/ports';
import { at } from '../../../../test/scenarios/booking';
import { Scenario } from '../../../../test/scenarios/scenario';
import { forge } from '../../../../test/support/forgery';
import { verify } from '../verify';

let commits: Commit[];

beforeAll(async () => {
  const scenario = await Scenario.start('admins: [ada]');
  const { cluster } = scenario;
  for (const id of ['n1', 'n2']) await scenario.node(id, 0, { resources: { memory: 8, vcores: 8, gpu: 2 } });
  const update = (more: object) => cluster.call('node.update', { id: 'n1', drain: true, ...more }, 'ada');
  await update({ at: at(5), until: at(8), timeout: 2 });
  await update({ id: 'n2', devices: { gpu: [0] }, reason: 'ECC errors' });
  await scenario.submit('endless', { tasks: [{ resources: { memory: 1, gpu: 1 } }] });
  await update({ id: 'n2', devices: { gpu: [0] }, drain: false });
  await cluster.configure('{}');
  await cluster.advance(10_000);
  commits = cluster.database.commits;
});

test('the true log passes, though the planner is no admin by the time of the drain', async () => {
  expect(await verify(commits)).toMatchObject({ ok: true });
});

const [planned, grant] = [{ type: 'maintenance.planned' }, { type: 'container.granted' }];
const cancelled = { type: 'maintenance.ended', reason: 'cancelled' };

test.each<[words: string, like: object, change: object, audit?: string]>([
  ['eve was no admin', planned, { by: 'eve' }, 'access'],
  ['eve was no admin', cancelled, { by: 'eve' }, 'access'],
  ['could outlast the start of maintenance of node n1', grant, { node: 'n1' }],
  ['gpu[0] was drained', grant, { devices: { gpu: [0] } }],
  ['ended before its time', cancelled, { by: undefined, cause: 1, reason: 'over' }],
  ['shorter timeout', { type: 'node.draining' }, { timeout: 0 }],
  ['no window of eve had started', { type: 'node.draining' }, { by: 'eve' }],
  ['no window of eve had just ended', { type: 'node.revived' }, { by: 'eve' }],
])('%s', async (words, like, change, audit = 'maintenance') => {
  const { verdict, caughtBy } = await forge(commits, like, change);
  expect(JSON.stringify(verdict)).toContain(words);
  expect(caughtBy).toEqual([audit]);
});
