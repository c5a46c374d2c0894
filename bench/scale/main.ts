import { parseArgs } from 'node:util';
import { agent } from './agent';
import { events } from './events';
import { idle, million } from './footprint';
import { gpus } from './gpus';
import { growth } from './growth';
import { type Measurement, isMet, markdownOf } from './measurement';
import { preemption } from './preemption';
import { readers } from './readers';
import { stalls } from './stalls';
import { latency, submissions } from './submissions';

const parts: Record<string, () => Measurement[] | Promise<Measurement[]>> = {
  submissions,
  latency,
  events,
  million,
  idle,
  stalls,
  readers,
  preemption,
  growth,
  gpus,
  agent,
};

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { json: { type: 'boolean' } },
  });
  const names = Object.keys(parts);
  const stranger = positionals.find((name) => !names.includes(name));
  if (stranger !== undefined)
    throw new Error(`There is no part ${stranger}; the parts are ${names.join(', ')}.`);

  const measurements: Measurement[] = [];
  for (const name of positionals.length > 0 ? positionals : names) {
    process.stderr.write(`Measuring ${name}\n`);
    measurements.push(...(await parts[name]!()));
  }
  const judged = measurements.map((measurement) => ({ ...measurement, met: isMet(measurement) }));
  console.log(values.json ? JSON.stringify({ figures: judged }) : markdownOf(measurements));
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
