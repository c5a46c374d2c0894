import { parseArgs } from 'node:util';
import { serviceNames } from '#lib/wire';
import { type Timing, leastEvents, runAudit } from './audit';
import { runCore } from './core';
import { runDurable } from './durable';
import { fill } from './workloads';

/** What `--json` merges into its one object, and the lines for people. */
type Part = (events: number) => Promise<{ figures: object; lines: string[] }>;

const runs = 3;

const show = (figure: number): string => Math.round(figure).toLocaleString('en-US');

function median(figures: number[]): number {
  return Math.round(figures.toSorted((a, b) => a - b)[figures.length >> 1]!);
}

function describe(figures: number[]): string {
  return `${show(median(figures))} (${show(Math.min(...figures))} to ${show(Math.max(...figures))})`;
}

const allocations: Part = async () => {
  const workload = fill();
  const rates = { core: [] as number[], durable: [] as number[], separate: [] as number[] };
  for (let run = 1; run <= runs; run++) {
    process.stderr.write(`${workload.name}: run ${run} of ${runs}\n`);
    rates.core.push(runCore(workload));
    rates.durable.push(await runDurable(workload, ['all']));
    rates.separate.push(await runDurable(workload, serviceNames));
  }
  const medians = Object.fromEntries(
    Object.entries(rates).map(([name, measured]) => [name, median(measured)]),
  );
  return {
    figures: { workloads: [{ name: workload.name, ...medians }] },
    lines: [
      `${workload.name}: allocations/s, median of ${runs} runs and their range`,
      `  core                         ${describe(rates.core)}`,
      `  durable, one process         ${describe(rates.durable)}`,
      `  durable, a process for each  ${describe(rates.separate)}`,
    ],
  };
};

const audit: Part = async (size) => {
  const figures = await runAudit(size);
  const rate = ({ wallMs, cpuMs }: Timing): string =>
    `${show((1000 * figures.events) / wallMs)}; by CPU time ${show((1000 * figures.events) / cpuMs)}`;
  const times = (timings: Timing[]): string =>
    `${describe(timings.map(({ wallMs }) => wallMs))}; CPU ${describe(timings.map(({ cpuMs }) => cpuMs))}`;
  return {
    figures: { audit: figures },
    lines: [
      `audit: ${show(figures.events)} events, ${show(figures.liveContainers)} live containers; medians and ranges`,
      `  full replay, events/s        ${rate(figures.replay)}`,
      `  indexing, events/s           ${rate(figures.index)}`,
      `  a past state, ms             ${times(figures.pastStates)}`,
      `  an app's story, ms           ${times(figures.stories)}`,
      `  restart, ms                  ${describe(figures.restartsMs)}`,
      `  heap by quarter, MiB         ${figures.heapMiB.join(', ')}`,
    ],
  };
};

const parts: Record<string, Part> = { fill: allocations, audit };

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      json: { type: 'boolean' },
      skip: { type: 'string', multiple: true, default: [] },
      events: { type: 'string', default: '10000000' },
    },
  });
  const [names, events] = [Object.keys(parts), Number(values.events)];
  const unknown = [...positionals, ...values.skip].find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new Error(`There is no part ${unknown}; the parts are ${names.join(', ')}.`);
  if (!Number.isSafeInteger(events) || events < leastEvents)
    throw new Error(`--events must be a whole number from ${leastEvents}.`);

  const all = {};
  for (const name of positionals.length > 0 ? positionals : names) {
    if (values.skip.includes(name)) continue;
    const { figures, lines } = await parts[name]!(events);
    Object.assign(all, figures);
    if (!values.json) console.log(lines.join('\n'));
  }
  if (values.json) console.log(JSON.stringify(all));
}

main().catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
