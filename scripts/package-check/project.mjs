// Commands and a cluster in a user's project, apart from any cluster that the shell names.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// `npm run` passes on this checkout's .npmrc, which a user's project does not have.
const isOurs = (name) => name.startsWith('ALLOT_') || name === 'npm_config_engine_strict';
const inherited = Object.entries(process.env).filter(([name]) => !isOurs(name));
export const envIn = (folder) => ({ ...Object.fromEntries(inherited), ALLOT_HOME: join(folder, 'home') });

export function run(folder, command, ...args) {
  const stdio = ['ignore', 'pipe', 'inherit'];
  return execFileSync(command, args, { cwd: folder, env: envIn(folder), stdio, encoding: 'utf8' });
}

export async function withCluster(project, allot, use) {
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

export function install(project, ...packages) {
  run(project, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...packages);
}
