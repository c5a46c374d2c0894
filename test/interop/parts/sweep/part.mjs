// docs/recipes/sweep.md.
import assert from 'node:assert/strict';
import { join } from 'node:path';

export default async function sweep({ admin, addAgent, addUser, until }) {
  const size = 'memory=4g,vcores=1,gpu=0';
  const files = join(import.meta.dirname, '../../../../examples/recipes/sweep');
  const [ann] = await Promise.all([addUser('ann', files), addAgent('n1', size), addAgent('n2', size)]);
  const containers = async () => (await ann.client.call('container.list', { app: 'lr' })).containers;
  async function outputOf({ id }) {
    let text = '';
    for await (const { output } of ann.client.logs(id))
      for (const { stream, data } of output) if (stream === 'stdout') text += Buffer.from(data, 'base64');
    return text;
  }

  const flags = ['--count', '2', '--memory', '2g'];
  await ann.allot('run', '--detach', '--id', 'lr', ...flags, '--', 'python', 'trial.py', 'lr', '0.5');
  const first = await until('trial 0 is placed', async () =>
    (await containers()).find(({ index }) => index === 0),
  );
  await until('trial 0 trains', async () => (await outputOf(first)).includes('from step 0'));
  // As for maintenance: the trial gets SIGTERM, and runs again elsewhere, though it has no retries.
  await admin.allot('node', 'drain', first.node, '--timeout', '1s');
  await until(
    'the sweep has ended',
    async () => (await ann.client.call('app.get', { id: 'lr' })).app.endedAt,
  );
  assert.equal((await ann.client.call('app.get', { id: 'lr' })).app.state, 'succeeded');

  const second = (await containers()).find(({ index, attempt }) => index === 0 && attempt === 2);
  assert.notEqual(second.node, first.node);
  const [, step] = /^saved step ([1-9]\d*)$/m.exec(await outputOf(first));
  const [start, result] = (await outputOf(second)).split('\n');
  assert.equal(start, `from step ${step}`);
  const undisturbed = await ann.allot('run', '--', 'python', 'trial.py', 'undisturbed');
  assert.equal(undisturbed, `from step 0\n${result}\n`);

  const other = await outputOf((await containers()).find(({ index }) => index === 1));
  const { loss } = JSON.parse(other.split('\n')[1]);
  assert.ok(loss < 0.001 && JSON.parse(result).loss > 1, 'Only the higher rate has converged.');
}
