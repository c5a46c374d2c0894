import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Client } from '#client';
import { type Lookup, expectedAt } from './expected';
import { filesMark } from './scripts';

const patienceMs = 1000;
const maxNames = 10_000;
const limit = 1000;

/** Bash puts a candidate on the line as it is, so only those that need no quotes are offered. */
const plainWord = /^[\w.@+-]+$/;

async function* namesOf(client: Client, lookup: Lookup): AsyncGenerator<string> {
  if (lookup === 'apps') {
    for await (const { id } of client.list('app.list', { user: client.user, limit })) yield id;
    return;
  }
  const queues = new Map<string, number>();
  for await (const { path, leaf } of client.list('queue.list', { limit })) {
    yield path;
    const last = path.slice(path.lastIndexOf('.') + 1);
    if (leaf) queues.set(last, (queues.get(last) ?? 0) + 1);
  }
  // A leaf also goes by its last segment, where that is unique.
  for (const [last, count] of queues) if (count === 1) yield last;
}

/** The names that the cluster gives in time. Any failure just leaves fewer. */
async function lookUp(lookup: Lookup): Promise<string[]> {
  const { connect } = await import('#client');
  const names: string[] = [];
  const gather = async (): Promise<void> => {
    for await (const name of namesOf(await connect({ deadlineMs: patienceMs }), lookup))
      if (names.push(name) === maxNames) return;
  };
  await Promise.race([gather().catch(() => undefined), sleep(patienceMs)]);
  return names;
}

export async function complete(program: Command, words: string[]): Promise<void> {
  const { prefix, among } = expectedAt(program, words);
  const fitting = (names: readonly string[]): string[] =>
    [...new Set(names)].filter((name) => name.startsWith(prefix) && plainWord.test(name));
  const lines =
    among === 'files' ? [filesMark] : fitting(typeof among === 'string' ? await lookUp(among) : among);
  // The shell waits for this process, so it does not wait for a connection to open or close.
  process.stdout.write(lines.map((line) => `${line}\n`).join(''), () => process.exit());
}
