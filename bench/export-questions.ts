// Peak memory and CPU time of commands on exports of two lengths: node dist/bench/export-questions.js [EVENTS...]
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeExport } from '#audit/verify/export-file';
import type { Batch, Commit, Log } from '#runtime/replica/ports';
import { LongLog } from './long-log';
import { type Workload, fill } from './workloads';

const main = join(__dirname, '../services/cli/main.js');
const commands = ['queues --at 150000', 'audit explain app-100', 'audit usage', 'whatif'];
const probe = `process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())));`;

/** A twentieth of `fill`, so that the state has its full size early in the log. */
function smallFill(): Workload {
  const { nodes, apps, containers, ...rest } = fill();
  return { ...rest, nodes: nodes.slice(0, 250), apps: apps.slice(0, 50), containers: containers / 20 };
}

async function* commitsOf(events: number): AsyncIterable<Commit> {
  const written: Commit[] = [];
  const log = { lock: (): void => {}, commit: ({ commits }: Batch): number => written.push(...commits) };
  const longLog = new LongLog(smallFill(), log as unknown as Log);
  while (longLog.state.seq < events) {
    await longLog.growTo(longLog.state.seq + 10_000);
    yield* written.splice(0);
  }
}

async function measure(lengths: number[]): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'allot-bench-'));
  const [file, probeFile] = [join(folder, 'log.jsonl'), join(folder, 'probe.cjs')];
  try {
    writeFileSync(probeFile, probe);
    for (const events of lengths) {
      await writeExport(file, commitsOf(events), { force: true });
      for (const command of commands) {
        const args = ['--require', probeFile, main, ...command.split(' '), '--file', file];
        const { status, stderr } = spawnSync(process.execPath, args, {
          encoding: 'utf8',
          stdio: ['ignore', 'ignore', 'pipe'],
        });
        if (status !== 0) throw new Error(`${command} failed: ${stderr}`);
        const used = JSON.parse(stderr.trim().split('\n').at(-1)!) as NodeJS.ResourceUsage;
        const seconds = ((used.userCPUTime + used.systemCPUTime) / 1e6).toFixed(1);
        process.stdout.write(
          `${events} events, ${command}: ${Math.round(used.maxRSS / 1024)} MiB, ${seconds} s of CPU\n`,
        );
      }
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const lengths = process.argv.slice(2).map(Number);
void measure(lengths.length > 0 ? lengths : [300_000, 1_000_000]);
