import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');

export function installAndBuild(manifest) {
  if (!matchesLock()) {
    console.error('Installing the npm dependencies...');
    // The build and the tests need the dev dependencies, which NODE_ENV=production would leave out.
    // An inherited `npm --silent` would hide why an installation fails.
    run('The installation', 'npm', ['ci', '--include=dev', '--loglevel=warn', '--no-audit', '--no-fund']);
  }
  const bin = join(root, manifest.bin.allot);
  if (!existsSync(bin)) console.error('Building...');
  run('The build', process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.build.json']);
  chmodSync(bin, 0o755);
}

/** npm lists what it installed in node_modules/.package-lock.json, and writes that last. */
function matchesLock() {
  const listing = join(root, 'node_modules', '.package-lock.json');
  if (!existsSync(listing)) return false;
  const installed = packagesIn(listing);
  return Object.entries(packagesIn(join(root, 'package-lock.json'))).every(([path, wanted]) => {
    if (path === '') return true;
    // Most optional packages are binaries for other platforms.
    return installed[path] ? installed[path].version === wanted.version : wanted.optional === true;
  });
}

function packagesIn(lockFile) {
  return JSON.parse(readFileSync(lockFile, 'utf8')).packages;
}

function run(what, command, args) {
  // Standard output is kept for what runs after the set-up.
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error(`${what} failed: ${error?.message ?? 'see the output above'}.`);
}
