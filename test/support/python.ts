import { execFile, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

const root = join(__dirname, '../..');
const system = process.env.PYTHON || 'python3';
// Git and every checker pass over this folder already.
const venv = join(root, 'node_modules/.cache/examples-venv');

/** `PYTHON`, which CI sets, names the interpreter and makes it required. */
export const skipsPython = !process.env.PYTHON && spawnSync(system, ['-c', 'import ensurepip']).status !== 0;

/** Has the examples' requirements after `installPython`. */
export const python = join(venv, 'bin/python');

/** Needs PyPI the first time. */
export async function installPython(): Promise<void> {
  const run = promisify(execFile);
  if (spawnSync(python, ['-c', 'import pip']).status !== 0)
    await run(system, ['-m', 'venv', '--clear', venv]);
  const requirements = join(root, 'examples/python/requirements.txt');
  await run(python, ['-m', 'pip', 'install', '--disable-pip-version-check', '-r', requirements]);
}
