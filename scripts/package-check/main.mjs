// Installs the package outside the checkout, from a tarball and from a git URL, and uses it as its users do.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

const root = join(import.meta.dirname, '../..');
const scratch = mkdtempSync(join(tmpdir(), 'allot-package-'));
// Under root, Postgres and jobs run as other users, who must pass through.
chmodSync(scratch, 0o711);

const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('ALLOT_'));
const envIn = (folder) => ({ ...Object.fromEntries(inherited), ALLOT_HOME: join(folder, 'home') });

function run(folder, command, ...args) {
  const stdio = ['ignore', 'pipe', 'inherit'];
  return execFileSync(command, args, { cwd: folder, env: envIn(folder), stdio, encoding: 'utf8' });
}

async function withCluster(project, allot, use) {
  const options = { cwd: project, env: envIn(project), stdio: ['ignore', 'ignore', 'inherit'] };
  const up = spawn(allot, ['up', '--free-ports'], options);
  const ended = once(up, 'exit');
  const file = join(project, 'home/connection.json');
  try {
    for (const endMs = Date.now() + 300_000; !existsSync(file); await sleep(100))
      assert(
        up.exitCode === null && Date.now() < endMs,
        `"allot up" did not start; see ${project}/home/logs.`,
      );
    await use(JSON.parse(readFileSync(file, 'utf8')));
  } finally {
    up.kill();
    await ended;
  }
}

async function checkConsole(httpUrl) {
  const page = await (await fetch(httpUrl)).text();
  const paths = [...page.matchAll(/(?:src|href)="([^"]+\.(?:js|css))"/g)].map(([, path]) => path);
  assert(paths.length > 0, `The console is missing. Its address gave: ${page}`);
  for (const path of paths) {
    const { headers } = await fetch(new URL(path, httpUrl));
    assert.match(headers.get('content-type'), /javascript|css/, `The console's ${path} is missing.`);
  }
}

function checkClient(project) {
  const sources = ['consumer.mts', 'consumer.cts'];
  for (const name of sources) copyFileSync(join(import.meta.dirname, 'consumer.mts'), join(project, name));
  const flags = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
  const tsc = [
    join(root, 'node_modules/typescript/bin/tsc'),
    '--typeRoots',
    join(root, 'node_modules/@types'),
  ];
  execFileSync(process.execPath, [...tsc, ...flags, ...sources], { cwd: project, stdio: 'inherit' });
  for (const name of ['consumer.mjs', 'consumer.cjs'])
    assert.equal(run(project, process.execPath, name), 'succeeded invalid\n');
}

async function check(name, source) {
  console.log(`Installing ${source}`);
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true }\n');
  run(project, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source);
  const allot = join(project, 'node_modules/.bin/allot');
  await withCluster(project, allot, async ({ httpUrl }) => {
    assert.equal(run(project, allot, 'run', '--', 'echo', 'hello'), 'hello\n');
    checkClient(project);
    await checkConsole(httpUrl);
  });
  console.log('  allot up, allot run, the console, and the typed client from ESM and CommonJS all work.');
}

run(root, 'npm', 'pack', '--loglevel=warn', '--pack-destination', scratch);
await check('tarball', join(scratch, readdirSync(scratch)[0]));
await check('git', `git+${pathToFileURL(root).href}#${run(root, 'git', 'rev-parse', 'HEAD').trim()}`);
// After a failure it stays, to be looked at.
rmSync(scratch, { recursive: true });
