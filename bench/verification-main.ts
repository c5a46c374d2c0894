// Times `allot audit verify --file` on a made-up log: 200,000 containers stay live while others replace them.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeExport } from '#audit/verify/export-file';
import type { Verified } from '#audit/verify/verify';
import type { Event } from '#contracts';
import { endOf, genesis, hashOf } from '#runtime/replica/chain';
import type { Commit } from '#runtime/replica/ports';

const [nodes, apps, live, grants, eventsPerCommit] = [5000, 1000, 200_000, 500_000, 500];

function* events(): Generator<Event> {
  const capacity = { memory: 262_144, vcores: 64 };
  const description = { resources: capacity, capacity, healthy: true, agent: false };
  const tasks = [{ name: 'work', count: grants, resources: { memory: 1024, vcores: 1 } }];
  const decided = { queue: 'root.default', priority: 0, priorityRule: { rule: 'queue-default' } } as const;
  for (let node = 0; node < nodes; node++)
    yield { type: 'node.registered', by: `n${node}`, node: `n${node}`, description };
  for (let app = 0; app < apps; app++)
    yield {
      type: 'app.submitted',
      by: 'ann',
      app: `a${app}`,
      ...decided,
      configVersion: 0,
      fingerprint: '',
      tasks,
    };

  const positions: number[] = [];
  for (let count = 0, seq = nodes + apps; count < grants; count++) {
    const [app, node, index] = [`a${count % apps}`, `n${count % nodes}`, Math.floor(count / apps)];
    if (count >= live) {
      const container = `c-1-${positions[count % live]}`;
      yield { type: 'container.ended', by: 'ann', container, app, reason: 'released', outcome: 'done' };
      seq++;
    }
    yield {
      type: 'container.granted',
      cause: nodes + 1 + (count % apps),
      app,
      task: 'work',
      index,
      attempt: 1,
      node,
    };
    positions[count % live] = ++seq;
    if (count % 50_000 === 0) yield { type: 'history.retired', cause: seq++ };
  }
}

function* commits(): Generator<Commit> {
  let end = genesis;
  const batch: Event[] = [];
  const sealed = (): Commit => {
    const place = {
      firstSeq: end.seq + 1,
      lastSeq: end.seq + batch.length,
      atMs: 1_900_000_000_000 + end.seq,
    };
    const row = { ...place, writer: 'scheduler' as const, events: JSON.stringify(batch.splice(0)) };
    const commit = { ...row, hash: hashOf(end.hash, row) };
    end = endOf(commit);
    return commit;
  };
  for (const event of events()) if (batch.push(event) === eventsPerCommit) yield sealed();
  if (batch.length > 0) yield sealed();
}

async function main(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'allot-bench-'));
  try {
    const file = join(folder, 'log.jsonl');
    await writeExport(file, commits());
    const allot = join(__dirname, '../services/cli/main.js');
    const startMs = performance.now();
    const reply = execFileSync(process.execPath, [allot, 'audit', 'verify', '--file', file, '--json']);
    const seconds = (performance.now() - startMs) / 1000;
    const { seq } = JSON.parse(reply.toString()) as Verified;
    process.stdout.write(`${seq} events in ${seconds.toFixed(1)} s: ${Math.round(seq / seconds)} a second\n`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

void main();
