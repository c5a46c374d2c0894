// An application master that grows and shrinks a pool of leases. It runs outside the cluster, so its app is `open`.
import { connect } from 'allot-scheduler';

const client = await connect();
const resources = { memory: '64m', vcores: 0.1 };
const { app } = await client.call('app.submit', {
  name: 'elastic',
  open: true,
  tasks: [{ name: 'worker', count: 0, resources }],
});
const { id } = app;
const workers = new Map();
let after = app.seq;
// `count` is the total over the app's life: a released index is done, so growing again takes new ones.
let count = 0;

async function allocate(changes) {
  const reply = await client.call('app.allocate', { id, after, ...changes });
  if (reply.app.endedAt) throw new Error(`The app ended as ${reply.app.state}.`);
  after = reply.seq;
  for (const container of reply.containers) {
    if (container.state === 'running') workers.set(container.id, container);
    else workers.delete(container.id);
  }
}

async function resize(size) {
  count += Math.max(0, size - workers.size);
  await allocate({ tasks: [{ name: 'worker', count }], release: [...workers.keys()].slice(size) });
  while (workers.size < size) await allocate({ wait: 10 });
  // A real master would now start its own work on each lease's node.
  console.log(
    `${workers.size} workers: ${[...workers.values()].map(({ index, node }) => `${index}@${node}`).join(' ')}`,
  );
}

try {
  for (const size of [2, 5, 1, 3]) await resize(size);
  console.log((await client.call('app.finish', { id, state: 'succeeded' })).app.state);
} finally {
  // Does nothing to an app that has finished. Otherwise it hands the leases back.
  await client.call('app.kill', { id }).finally(() => client.close());
}
