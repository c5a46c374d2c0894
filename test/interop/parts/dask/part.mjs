// docs/recipes/dask.md.
import assert from 'node:assert/strict';
import { join } from 'node:path';

export default async function dask({ python, addAgent, addUser, until }) {
  const size = 'memory=2g,vcores=1,gpu=0';
  const files = join(import.meta.dirname, '../../../../examples/recipes/dask');
  const [ann] = await Promise.all([addUser('ann', files), addAgent('n1', size), addAgent('n2', size)]);
  const output = await ann.run(python, ['squares.py', '127.0.0.1']);
  assert.equal(output, 'sum: 2470\nworkers: 0\nsum: 5\nworkers: 0\n');

  await until('no room is held', async () => !(await ann.client.call('cluster.get')).used.vcores);
  const { apps } = await ann.client.call('app.list', { user: 'ann' });
  assert.deepEqual(
    apps.filter(({ state }) => !['succeeded', 'killed'].includes(state)),
    [],
  );
  const { containers } = await ann.client.call('container.list');
  const steps = containers.flatMap(({ startedAt, endedAt }) => [
    [startedAt, 1],
    [endedAt, -1],
  ]);
  let workers = 0;
  const sizes = steps.sort(([a], [b]) => Date.parse(a) - Date.parse(b)).map(([, step]) => (workers += step));
  assert.match(sizes.join(''), /^12.*01.*0$/, 'It grows to two workers, shrinks to none, and does so again.');
}
