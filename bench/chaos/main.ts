import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { faults } from './faults';
import { type ChaosResult, runChaos } from './run';

const maxFaults = 10_000;
const shownViolations = 20;

function gapTable(gaps: ChaosResult['gaps']): string[] {
  const line = (name: string, ...cells: (string | number)[]): string =>
    name.padEnd(22) + cells.map((cell) => String(cell).padStart(11)).join('');
  const rows = faults.flatMap((kind) => {
    const sorted = gaps.flatMap(({ fault, gapMs }) => (fault === kind ? [gapMs] : [])).sort((a, b) => a - b);
    if (sorted.length === 0) return [];
    const { name, targetMs } = kind;
    const target = targetMs ? [targetMs, sorted.filter((gapMs) => gapMs > targetMs).length] : [];
    return line(name, sorted.length, sorted[sorted.length >> 1]!, sorted.at(-1)!, ...target);
  });
  return [line('Fault', 'times', 'median ms', 'worst ms', 'target ms', 'over it'), ...rows];
}

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: { faults: { type: 'string', default: '34' }, seed: { type: 'string', default: '1' } },
  });
  const count = Number(values.faults);
  if (!Number.isInteger(count) || count < 1 || count > maxFaults)
    throw new Error(`--faults must be a whole number from 1 to ${maxFaults}.`);
  const stopping = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => stopping.abort());
  const scratch = mkdtempSync(join(tmpdir(), 'allot-chaos-'));
  chmodSync(scratch, 0o755);
  const home = join(scratch, 'home');
  console.error(`Seed ${values.seed}, ${count} faults. If the run fails, its logs and data stay in ${home}.`);

  const plan = { home, seed: values.seed, faults: count, say: console.error, signal: stopping.signal };
  const { gaps, acknowledged, events, consumer, violations } = await runChaos(plan);
  console.log(gapTable(gaps).join('\n'));
  if (violations.length > 0)
    throw new Error([`${violations.length} flaws:`, ...violations.slice(0, shownViolations)].join('\n'));
  console.log(
    `Each of ${acknowledged} acknowledged writes is in the log once. No node, running work or seat was`,
  );
  console.log(`lost without cause. The ${events} events verify, and give the live digest.`);
  console.log(
    `The consumer, killed ${consumer.kills} times, got each of its ${consumer.events} events in order.`,
  );
  rmSync(scratch, { recursive: true });
}

main().catch(({ message }: Error) => {
  console.error(message);
  // A fault that was under way may still be waiting for the cluster, which has been stopped.
  process.exit(1);
});
