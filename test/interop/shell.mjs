import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export const main = join(import.meta.dirname, '../../dist/services/cli/main.js');

// No variable may lead to another cluster.
export const cleanEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith('ALLOT_')),
);

/** Somebody's terminal: runs programs with their variables, in their folder, until the signal. */
export function shell(env, cwd, signal) {
  /** Gives the `child`, and in `ended` its `{status, stdout, stderr}`. Standard error is shown as it comes. */
  function start(program, args) {
    const child = spawn(program, args, { cwd, env, signal, stdio: ['ignore', 'pipe', 'pipe'] });
    let stderr = '';
    child.stderr.setEncoding('utf8').on('data', (chunk) => {
      stderr += chunk;
      process.stderr.write(chunk);
    });
    const ended = Promise.all([once(child, 'close'), text(child.stdout)]).then(([[status], stdout]) => ({
      status,
      stdout,
      stderr,
    }));
    // A part that fails early never awaits it.
    ended.catch(() => {});
    return { child, ended };
  }

  /** Gives the standard output of a program that must succeed. */
  async function run(program, args) {
    const { status, stdout } = await start(program, args).ended;
    if (status !== 0) throw new Error(`This ended with ${status}: ${program} ${args.join(' ')}\n${stdout}`);
    return stdout;
  }

  const allot = (...args) => run(process.execPath, [main, ...args]);
  return { env, cwd, start, run, allot };
}

/** Gives the first truthy result of `look`. */
export async function until(what, look, signal) {
  const deadline = Date.now() + 300_000;
  while (Date.now() < deadline) {
    const result = await look();
    if (result) return result;
    await sleep(250, undefined, { signal });
  }
  throw new Error(`This never came true: ${what}.`);
}
