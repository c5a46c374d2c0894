import { parse } from 'csv-parse/sync';
import { ServiceRig } from '../support/service-rig';

let rig: ServiceRig;
beforeAll(async () => (rig = await ServiceRig.start('all')));
afterAll(() => rig.stop());

test('a story and a report that is safe in a spreadsheet come from the real servers', async () => {
  await rig.heartbeat('n1', { resources: { memory: 8192, vcores: 8, gpu: 1 } });
  const tasks = [{ resources: { memory: 4096, gpu: 1 }, data: 'secret' }];
  await rig.call('app.submit', { id: 'train', tags: ['workflowid:=1+1,"x"'], tasks }, 'ann');
  await rig.containersOf('train');
  await rig.callUntilAnswered('audit.usage');

  const { stdout } = await rig.cli('audit', 'explain', 'train');
  expect(stdout).toMatch(/User ann submitted app train.*on n1 with gpu\[0\]/s);
  expect(stdout).not.toContain('secret');
  expect((await rig.cli('audit', 'explain', 'workflow', '=1+1,"X"')).stdout).toContain('App train of ann');
  expect((await rig.cli('audit', 'explain', 'node', 'n1')).stdout).toContain("1 of ann's app train");
  expect((await rig.cli('audit', 'log', '--workflow', '=1+1,"x"')).stdout).toContain('container.granted');
  const csv = await rig.cli('audit', 'usage', '--by', 'workflow', '--csv');
  const rows = parse<Record<string, string>>(csv.stdout, { columns: true });
  expect(rows).toMatchObject([{ workflow: `'=1+1,"x"`, started: '1' }]);
  expect(Number(rows[0]!.memory_gib_hours)).toBeCloseTo(4 * Number(rows[0]!.gpu_hours), 5);
  expect((await rig.cli('audit', 'usage', '--from', '1h ago')).stdout).toMatch(/GPU-H.*\nroot\.default/);
});
