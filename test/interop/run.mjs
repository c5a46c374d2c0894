// Runs clients that others wrote against a cluster of its own. It needs python3 with venv, and PyPI the first time.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const here = import.meta.dirname;
const main = join(here, '../../dist/services/cli/main.js');
// Git and every checker pass over this folder already.
const venv = join(here, '../../node_modules/.cache/interop-venv');
const python = join(venv, 'bin/python');
// No variable may lead to another cluster.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('ALLOT_')));

async function run(program, ...args) {
  const [status] = await once(spawn(program, args, { cwd: here, env, stdio: 'inherit' }), 'exit');
  if (status !== 0) throw new Error(`This failed: ${program} ${args.join(' ')}`);
}

async function untilUp({ stdout }) {
  for await (const line of createInterface(stdout)) if (line.startsWith('Allot is up')) return;
  throw new Error('"allot up" ended before it was ready.');
}

async function withCluster(work) {
  const folder = mkdtempSync(join(tmpdir(), 'allot-interop-'));
  // Under root, Postgres and the jobs run as other users, who must get through.
  chmodSync(folder, 0o711);
  env.ALLOT_HOME = join(folder, 'home');
  const args = [main, 'up', '--free-ports', '--config', join(here, 'allot.yaml')];
  const up = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(up, 'exit');
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => up.kill());
  try {
    await untilUp(up);
    await work();
  } finally {
    up.kill();
    await ended;
    rmSync(folder, { recursive: true, force: true });
  }
}

try {
  await run('python3', '-m', 'venv', venv);
  await run(
    python,
    '-m',
    'pip',
    'install',
    '--quiet',
    '--disable-pip-version-check',
    '-r',
    'requirements.txt',
  );
  await withCluster(() => run(python, 'clients.py', '--verbose'));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
