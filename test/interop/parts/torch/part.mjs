// A torch.distributed job on two agents all-reduces, is preempted, and resumes from its checkpoint.
import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const gang = ['--gang', '--count', '2', '--one-per-node', '--memory', '3g'];

const stepsIn = (output, pattern) => [...output.matchAll(pattern)].map((match) => match.slice(1).map(Number));
const startsIn = (output) => stepsIn(output, /rank \d of 2 starts at step (\d+)/g).flat();

/** Ranks 0 and 1 add 1 and 2 at each step, so a lost or repeated part of an all-reduce shows in the weight. */
function lastStepIn(output) {
  const ends = stepsIn(output, /rank \d ends at step (\d+) with weight (\d+)/g);
  const [step] = ends[0];
  assert.deepEqual(ends, Array(2).fill([step, 3 * step]));
  return step;
}

export default async function torch({ addAgent, addUser, until }) {
  await Promise.all([addAgent('n1'), addAgent('n2')]);
  const [ann, bob] = [await addUser('ann', import.meta.dirname), await addUser('bob')];
  const training = ann.start('allot', ['run', '--id', 'train', ...gang, '--', 'torchrun', 'train.py']);
  await until('there is a checkpoint', () => {
    assert.equal(training.child.exitCode, null);
    return existsSync(join(ann.cwd, 'checkpoint.pt'));
  });

  // The gang has more than its queue's quarter of the memory, and this needs a whole node.
  await bob.allot('run', '--queue', 'train', '--memory', '8g', '--', 'true');
  writeFileSync(join(ann.cwd, 'enough'), '');
  const { status, stdout } = await training.ended;
  console.log(stdout.trimEnd());
  assert.equal(status, 0);

  const { containers } = await ann.client.call('container.list', { app: 'train', state: 'ended' });
  const ends = containers.map(({ attempt, node, reason }) => `${attempt} ${node} ${reason}`).sort();
  // The member that ends second is stopped with its gang.
  assert.match(ends.join(), /^1 n1 (preempted|killed),1 n2 (preempted|killed),2 n1 exited,2 n2 exited$/);
  assert.match(ends.join(), /preempted/);
  const last = lastStepIn(stdout);
  assert.ok(last > 1);
  assert.deepEqual(startsIn(stdout).sort(), [0, 0, last - 1, last - 1]);

  // With no launcher, each member is one rank.
  const plain = await ann.allot('run', ...gang, '--', 'python', 'train.py');
  console.log(plain.trimEnd());
  assert.deepEqual([startsIn(plain), lastStepIn(plain)], [[last, last], last + 1]);
}
