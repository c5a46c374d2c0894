import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { allot } from './allot-process';
import { scratchFolder } from './scratch-home';
import { ServiceRig } from './service-rig';

let rig: ServiceRig;
const folder = scratchFolder();
beforeAll(async () => (rig = await ServiceRig.start('all')));
afterAll(async () => {
  await rig.stop();
  rmSync(folder, { recursive: true });
});

function file(text: string): string {
  writeFileSync(join(folder, 'file.yaml'), text);
  return join(folder, 'file.yaml');
}
const out = async (...args: string[]) => (await rig.cli(...args)).stdout;

test('configure, submit, look, ask why and kill', async () => {
  const config = file(
    'queues: { etl: { capacity: 40%, max: 50% }, ml: { capacity: 60%, queues: { a: {} } } }',
  );
  expect(await out('config', 'apply', config, '--dry-run')).toMatch(/root\.etl[^]*Nothing was applied/);
  expect(await rig.head()).toBe(0);
  expect(await out('config', 'apply', config, '--comment', 'first')).toContain('at version 1.');
  expect((await rig.call('config.history')).versions.at(-1).comment).toBe('first');
  expect(await out('config', 'show')).toMatch(/^# Version 1\n[^]*etl:/);

  await rig.heartbeat('n1');
  const app = file('name: "red\\e[31m\\nline"\ntasks: [{ count: 5, resources: { vcores: 1 } }]');
  expect(await out('submit', app, '--queue', 'etl', '--id', 'job')).toBe('job\n');
  expect(await out('why', 'job')).toMatch(/^job waits in root.etl:\n {2}queue-max: /);
  expect((await rig.cli('why', '--json')).json().apps).toMatchObject([
    { id: 'job', reasons: [{ code: 'queue-max' }] },
  ]);
  expect(await out('apps')).toMatch(/\njob +red\\u001b\[31m\\u000aline +admin +root.etl +running +0 +4 +1 /);
  expect(await out('nodes')).toMatch(/\nn1 +running +- +no +4 +█████░░░░░ +50% /);
  expect(await out('queues')).toMatch(
    /\n├─ etl +█████░░░░░ +50% +40% +50% +1 .*\n└─ ml .*\n {3}└─ a +░{10} +0%/,
  );

  expect(await allot(['kill', 'job'], { ...rig.variables, ALLOT_USER: 'bob' })).toMatchObject({ status: 1 });
  expect((await rig.cli('kill', 'job', '-m', 'enough', '--json')).json().app).toMatchObject({
    state: 'killed',
    message: 'enough',
  });
  expect((await rig.cli('apps', '--state', 'running', '--json')).json()).toMatchObject({
    ok: true,
    apps: [],
  });
});

test.each([
  ['apps', 1, 'stderr', /No cluster is running.*allot up/],
  ['nodes --json', 1, 'stdout', /^{"ok":false.*"unavailable"/],
  ['run -- echo --json', 1, 'stdout', /^$/],
  ['run', 2, 'stderr', /missing required argument/],
  ['run --count 0 -- true', 2, 'stderr', /whole number from 1/],
  ['run --env A -- true', 2, 'stderr', /NAME=VALUE/],
  ['run --help', 0, 'stdout', /Examples:/],
] as const)('with no cluster, allot %s exits with %i', async (line, status, stream, text) => {
  expect(await allot(line.split(' '))).toMatchObject({ status, [stream]: expect.stringMatching(text) });
});
