// Installs the package outside the checkout, from a tarball and from a git URL, and uses it as its users do.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { checkNest } from './nest.mjs';
import { install, run, withCluster } from './project.mjs';

const root = join(import.meta.dirname, '../..');
const scratch = mkdtempSync(join(tmpdir(), 'allot-package-'));
// Under root, Postgres and jobs run as other users, who must pass through.
chmodSync(scratch, 0o711);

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
  install(project, source);
  const allot = join(project, 'node_modules/.bin/allot');
  await withCluster(project, allot, async ({ httpUrl }) => {
    assert.equal(run(project, allot, 'run', '--', 'echo', 'hello'), 'hello\n');
    checkClient(project);
    await checkConsole(httpUrl);
  });
  console.log('  allot up, allot run, the console, and the typed client from ESM and CommonJS all work.');
}

const tarball = () =>
  join(
    scratch,
    readdirSync(scratch).find((name) => name.endsWith('.tgz')),
  );
const checks = {
  tarball: () => check('tarball', tarball()),
  git: () => check('git', `git+${pathToFileURL(root).href}#${run(root, 'git', 'rev-parse', 'HEAD').trim()}`),
  'nest-latest': () => checkNest(scratch, tarball(), 'latest', ['--no-observe', '--skip-skills']),
  'nest-11': () => checkNest(scratch, tarball(), '11'),
};
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(checks);
for (const name of chosen)
  assert(Object.hasOwn(checks, name), `There is no check ${name}; use ${Object.keys(checks).join(', ')}.`);

run(root, 'npm', 'pack', '--loglevel=warn', '--pack-destination', scratch);
for (const name of chosen) await checks[name]();
// After a failure it stays, to be looked at.
rmSync(scratch, { recursive: true });
