import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeExport } from '#audit/verify/export-file';
import { readCommits } from '#runtime/postgres/read-commits';
import { allot } from '../support/allot-process';
import { scratchFolder } from '../support/scratch-home';
import { ServiceRig } from '../support/service-rig';

const scratch = scratchFolder();
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

function saved(name: string, content: string | Buffer) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

test('whatif replays the log of a real cluster, and its export', async () => {
  const rig = await ServiceRig.start('all');
  try {
    await rig.heartbeat('n1');
    for (const id of ['one', 'two'])
      await rig.call('app.submit', { id, tasks: [{ resources: { memory: 8192 } }] });
    const more = await rig.cli('whatif', '--add-nodes', '1xmemory=8g,vcores=8', '--json');
    expect(more.json().queues).toMatchObject([
      {
        queue: 'root.default',
        real: { apps: 2, unstarted: 1 },
        old: { unstarted: 1 },
        new: { unstarted: 0 },
      },
    ]);
    const file = join(scratch, 'log.jsonl');
    await writeExport(file, readCommits(rig.variables.ALLOT_DATABASE_URL));
    const { stdout } = await allot([
      'whatif',
      '--file',
      file,
      '--config',
      saved('new.yaml', 'queues: {other: {}}'),
    ]);
    expect(stdout).toMatch(/\nFrom \S+Z to \S+Z\.\n/);
    expect(stdout).toMatch(/^QUEUE +REAL +OLD +NEW +OLD - REAL\nroot\.default +apps +2 +2 +-\n/);
    expect(stdout).toContain('The new run left out 2 app(s)');
  } finally {
    await rig.stop();
  }
});

test('simulate compares two configurations on a trace that Windows saved, with no cluster', async () => {
  const text = `\uFEFF{"node": "n", "resources": {"memory": "2g", "vcores": 2}}\r
{"app": "a", "tasks": [{"resources": {"memory": "1g"}, "runtime": "10m"}]}\r
{"app": "b", "tasks": [{"resources": {"memory": "1g"}, "runtime": "10m"}]}\r\n`;
  const trace = saved('trace.jsonl', Buffer.from(text, 'utf16le'));
  const old = saved('old.yaml', 'queues: {default: {maxParallelApps: 1}}');
  const { stdout, stderr } = await allot(['simulate', trace, '--against', old]);
  expect(stderr).toBe('');
  expect(stdout).toMatch(/mean wait +5m +0ms\n/);
});
