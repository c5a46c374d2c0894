// docs/recipes/snakemake.md. Under root it needs setfacl.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

export default async function snakemake({ python, addAgent, addUser, until }) {
  const files = join(import.meta.dirname, '../../../../examples/recipes/snakemake');
  const [ann] = await Promise.all([addUser('ann', files), addAgent('n1')]);
  const read = (...path) => readFileSync(join(ann.cwd, ...path), 'utf8');
  const apps = async (state) =>
    (await ann.client.call('app.list', { state })).apps.filter(({ name }) => name === 'count');
  const common = ['-m', 'snakemake', '--profile', 'profile', '--seconds-between-status-checks', '2'];
  const start = (...args) => ann.start(python, [...common, ...args]);
  if (process.getuid() === 0) {
    const job = (await ann.allot('run', '--scratch', '--', 'id', '-u')).trim();
    await ann.run('setfacl', ['-R', '-m', `u:${job}:rwX,d:u:${job}:rwX,d:u:0:rwX`, '.']);
  }

  assert.equal((await start().ended).status, 0);
  assert.equal(read('total.txt'), '12\n');
  assert.deepEqual(
    (await apps()).map(({ state }) => state),
    ['succeeded', 'succeeded'],
  );

  const failure = await start('counts/missing.txt').ended;
  assert.equal(failure.status, 1);
  const [failed] = await apps('failed');
  assert.match(failure.stderr, new RegExp(`Error in rule count:.*external_jobid: ${failed.id}`, 's'));
  assert.ok(readdirSync(join(ann.cwd, 'logs')).includes(`count-${failed.id}.log`));
  assert.match(read('logs', `count-${failed.id}.log`), /missing.txt: No such file/);

  // Nobody writes to this pipe, so the job runs until it is killed.
  await ann.run('mkfifo', ['texts/endless.txt']);
  const endless = start('counts/endless.txt');
  let said = '';
  endless.child.stderr.on('data', (text) => (said += text));
  await until(
    'the job runs',
    async () => said.includes('Submitted job') && (await apps('running')).length === 1,
  );
  endless.child.kill('SIGINT');
  await endless.ended;
  const killed = await until('the job is killed', async () => (await apps('killed'))[0]);
  assert.match(killed.message, /Snakemake was interrupted/);
}
