// A node that runs commands as plain processes of this account, so it takes only those of admins and the named users.
//   node examples/client/node.mjs NAME USER...
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { connect } from 'allot-scheduler';

const [name = 'example-node', ...runsFor] = process.argv.slice(2);
const children = new Map();

async function start({ id, command: [program, ...args], env }) {
  // Detached, it leads a process group, which `stop` ends as a whole.
  const options = { env: { PATH: process.env.PATH, ...env }, stdio: 'inherit', detached: true };
  children.set(id, spawn(program, args, options));
  const [code, signal] = await once(children.get(id), 'exit').finally(() => children.delete(id));
  return code ?? 128 + constants.signals[signal];
}

const stop = ({ id }) => process.kill(-children.get(id).pid, 'SIGKILL');

const client = await connect();
const node = await client.node(name, { resources: { memory: '4g', vcores: 4 }, runsFor, start, stop });
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => node.close());
await node.closed;
await client.close();
