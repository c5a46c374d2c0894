// Runs programs that others wrote against a real cluster: `npm run interop -- NAME...`, or every part with no name.
// A part is a folder in parts/, with its pinned requirements.txt and a part.mjs whose default export gets a new cluster.
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { withCluster } from './cluster.mjs';
import { cleanEnv, shell } from './shell.mjs';

const parts = join(import.meta.dirname, 'parts');

async function pythonFor(name) {
  if (process.env.INTEROP_PYTHON) return resolve(process.env.INIT_CWD ?? '.', process.env.INTEROP_PYTHON);
  // Git and every checker pass over this folder already.
  const venv = join(import.meta.dirname, '../../node_modules/.cache/interop', name);
  const python = join(venv, 'bin/python');
  const { run } = shell(cleanEnv, join(parts, name));
  await run('python3', ['-m', 'venv', venv]);
  await run(python, [
    '-m',
    'pip',
    'install',
    '--quiet',
    '--disable-pip-version-check',
    '-r',
    'requirements.txt',
  ]);
  return python;
}

const known = readdirSync(parts);
const names = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = names.find((name) => !known.includes(name));
if (unknown !== undefined) {
  console.error(`There is no part "${unknown}". The parts are: ${known.join(', ')}.`);
  process.exit(2);
}

const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupt.abort());

for (const name of names) {
  if (interrupt.signal.aborted) break;
  try {
    const { default: part } = await import(join(parts, name, 'part.mjs'));
    await withCluster(await pythonFor(name), interrupt.signal, part);
    console.log(`${name}: passed`);
  } catch (error) {
    console.error(`${name}: FAILED\n${error.stack}`, error.cause ?? '');
    process.exitCode = 1;
  }
}
