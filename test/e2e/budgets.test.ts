import { until } from '../support/allot-process';
import { ServiceRig } from '../support/service-rig';

let rig: ServiceRig;
beforeEach(async () => {
  rig = await ServiceRig.start('all');
});
afterEach(() => rig.stop());

test('a budget that is set late has the usage from before it, which verify confirms', async () => {
  await rig.heartbeat('n1', { resources: { memory: '1Ti', vcores: 10, gpu: 8 } });
  await rig.call('app.submit', { id: 'early', tasks: [{ resources: { gpu: 8 } }] }, 'ann');
  const used = async () => (await rig.call('audit.usage')).rows[0]?.hours.gpu ?? 0;
  await until(async () => (await used()) > 0.001);
  await rig.call('app.kill', { id: 'early' });

  await rig.configure('queues: {default: {budget: {hours: {gpu: 0.001}, per: month}}}');
  const budget = async () => (await rig.call('queue.list')).queues[1]!.budget!;
  await until(async () => !(await budget()).partial);
  expect((await budget()).spent.gpu).toBeCloseTo(await used(), 9);
  expect((await rig.cli('queues')).stdout).toMatch(/root\.default +\(all\) +gpu +0\.001 h a month .* none /);
  expect((await rig.cli('audit', 'log', '--type', 'budget.reached')).stdout).toContain('percent=100');
  expect((await rig.cli('audit', 'verify', '--json')).json()).toMatchObject({ ok: true });
});
