// docs/recipes/spark.md. It needs Java 17 or later.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';

export default async function spark({ addAgent, addUser }) {
  const size = 'memory=4g,vcores=2,gpu=0';
  const files = join(import.meta.dirname, '../../../../examples/recipes/spark');
  const [ann] = await Promise.all([addUser('ann', files), addAgent('n1', size), addAgent('n2', size)]);
  ann.env.SPARK_SECRET = randomUUID();
  // So short a job gains nothing from the optimizing compiler.
  ann.env.JAVA_TOOL_OPTIONS = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';
  const flags = '--id spark --gang --count 3 --memory 2g --max-runtime 10m';
  const exports = ['--export', 'SPARK_SECRET', '--export', 'JAVA_TOOL_OPTIONS'];
  const output = await ann.allot(
    'run',
    ...flags.split(' '),
    ...exports,
    '--',
    './spark-gang.sh',
    'squares.py',
  );

  const sums = [0, 0, 0];
  for (let n = 0; n < 1000; n++) sums[n % 3] += n * n;
  assert.deepEqual(JSON.parse(/^\[0\] (\{"sums.*)$/m.exec(output)[1]), { sums, members: [1, 2] });
  const { containers } = await ann.client.call('container.list', { app: 'spark' });
  assert.deepEqual(
    containers.map(({ exitCode }) => exitCode),
    [0, 0, 0],
  );
  assert.equal(new Set(containers.map(({ node }) => node)).size, 2);
}
