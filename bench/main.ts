import { parseArgs } from 'node:util';
import { serviceNames } from '#lib/wire';
import { runCore } from './core';
import { runDurable } from './durable';
import { fill } from './workloads';

const runs = 3;

function median(rates: number[]): number {
  return Math.round(rates.toSorted((a, b) => a - b)[rates.length >> 1]!);
}

function describe(rates: number[]): string {
  const show = (rate: number): string => Math.round(rate).toLocaleString('en-US');
  return `${show(median(rates))} (${show(Math.min(...rates))} to ${show(Math.max(...rates))})`;
}

async function main(): Promise<void> {
  const { json } = parseArgs({ options: { json: { type: 'boolean' } } }).values;
  const workload = fill();
  const rates = { core: [] as number[], durable: [] as number[], separate: [] as number[] };
  for (let run = 1; run <= runs; run++) {
    process.stderr.write(`${workload.name}: run ${run} of ${runs}\n`);
    rates.core.push(runCore(workload));
    rates.durable.push(await runDurable(workload, ['all']));
    rates.separate.push(await runDurable(workload, serviceNames));
  }

  if (json) {
    const medians = Object.fromEntries(
      Object.entries(rates).map(([name, measured]) => [name, median(measured)]),
    );
    console.log(JSON.stringify({ workloads: [{ name: workload.name, ...medians }] }));
    return;
  }
  console.log(`${workload.name}: allocations/s, median of ${runs} runs and their range`);
  console.log(`  core                         ${describe(rates.core)}`);
  console.log(`  durable, one process         ${describe(rates.durable)}`);
  console.log(`  durable, a process for each  ${describe(rates.separate)}`);
}

main().catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
