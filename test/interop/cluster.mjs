import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { connect } from '#client';
import { cleanEnv, main, shell, until } from './shell.mjs';

/** A part that takes this long hangs, as Dask does when its workers cannot start. */
const partLimitMs = 10 * 60_000;

async function untilUp({ stdout }) {
  for await (const line of createInterface(stdout)) if (line.startsWith('Allot is up')) return;
  throw new Error('"allot up" ended before it was ready.');
}

/**
 * Starts a cluster with the queues of allot.yaml and no node, and calls `part` with:
 * - `python`, and `until(what, look)`;
 * - `admin`, a shell with the cluster's home;
 * - `addAgent(id, resources?)`, which resolves once the node is in the pool;
 * - `addUser(name, files?)`, a shell with only an issued credential, and a `client` that uses it. Its `cwd` is a copy
 *   of the folder `files`, where jobs may write. `allot` and `python` are on its PATH.
 */
export async function withCluster(python, interrupt, part) {
  const folder = mkdtempSync(join(tmpdir(), 'allot-interop-'));
  // Under root, Postgres and the jobs run as other users, who must get through.
  chmodSync(folder, 0o711);
  const bin = join(folder, 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'allot'), `#!/bin/sh\nexec "${process.execPath}" "${main}" "$@"\n`, {
    mode: 0o755,
  });
  const base = { ...cleanEnv, PATH: [bin, dirname(python), cleanEnv.PATH].join(delimiter) };
  const over = new AbortController();
  const signal = AbortSignal.any([interrupt, over.signal]);
  const limit = setTimeout(() => over.abort(new Error('The part took over ten minutes.')), partLimitMs);
  const admin = shell({ ...base, ALLOT_HOME: join(folder, 'home') }, folder, signal);
  const stops = [];

  function serve(args, env, stdout) {
    const child = spawn(process.execPath, [main, ...args], { env, stdio: ['ignore', stdout, 'inherit'] });
    const ended = once(child, 'exit');
    stops.push(() => {
      // After SIGTERM, an agent's jobs would run on.
      child.kill('SIGINT');
      return ended;
    });
    return child;
  }

  async function issue(kind, name) {
    const { natsUrl } = JSON.parse(await admin.allot(kind, 'add', name, '--json'));
    return { ...base, ALLOT_HOME: join(folder, `${kind}-${name}`), ALLOT_NATS_URL: natsUrl };
  }

  async function clientOf(env) {
    const client = await connect({ natsUrl: env.ALLOT_NATS_URL });
    stops.push(() => client.close());
    return client;
  }

  let observer;
  async function addAgent(id, resources = 'memory=8g,vcores=4,gpu=0') {
    const trust = process.getuid() === 0 ? [] : ['--trust', '*'];
    const flags = ['--node', id, '--address', '127.0.0.1', '--resources', resources, ...trust];
    const agent = serve(['agent', ...flags], await issue('node', id), 'ignore');
    const client = await (observer ??= issue('user', 'observer').then(clientOf));
    const joined = async () => {
      if (agent.exitCode !== null) throw new Error(`The agent of ${id} ended before it joined.`);
      return (await client.call('node.list')).nodes.some((node) => node.id === id);
    };
    await until(`${id} has joined`, joined, signal);
  }

  async function addUser(name, files) {
    const env = await issue('user', name);
    const cwd = join(folder, `work-${name}`);
    mkdirSync(cwd);
    if (files) cpSync(files, cwd, { recursive: true });
    chmodSync(cwd, 0o777);
    return { ...shell(env, cwd, signal), client: await clientOf(env) };
  }

  try {
    const config = join(import.meta.dirname, 'allot.yaml');
    await untilUp(serve(['up', '--free-ports', '--no-agent', '--config', config], admin.env, 'pipe'));
    await part({ python, admin, addAgent, addUser, until: (what, look) => until(what, look, signal) });
  } finally {
    clearTimeout(limit);
    over.abort();
    for (const stop of stops.reverse()) await stop();
    rmSync(folder, { recursive: true, force: true });
  }
}
