import { readExport } from '#audit/verify/export-file';
import { readAddedNodes } from '#audit/whatif/added-nodes';
import { type Comparison, compare } from '#audit/whatif/compare';
import { record } from '#audit/whatif/recording';
import { configurationFor, readTrace } from '#audit/whatif/trace';
import { requireDatabaseUrl } from '#client/home/connection';
import { translate } from '#config/translate';
import { Refusal, limits } from '#contracts/wire';
import type { Translated } from '#core/commands/apply-configuration';
import { readCommits } from '#runtime/postgres/read-commits';
import { readTextFile } from '../config/files';
import { readConfigFiles } from '../config/read-config';
import { momentOf } from '../input/moment';
import { type OutputOptions, show, warn } from '../terminal/output';
import { Progress } from '../terminal/progress';
import { comparisonLines } from './table';

interface Options extends OutputOptions {
  config?: string[];
  addNodes?: string[];
}

export interface WhatifOptions extends Options {
  from?: string;
  to?: string;
  file?: string;
}

export interface SimulateOptions extends Options {
  against?: string[];
}

function configurationIn(names: string[] | undefined): Translated | undefined {
  const translation = names && translate(readConfigFiles(names));
  warn(translation?.warnings);
  return translation;
}

async function timeOf(
  option: string,
  written: string | undefined,
  day: 'start' | 'end',
): Promise<number | undefined> {
  if (written === undefined) return undefined;
  const moment = await momentOf(option, written, { day });
  if (typeof moment === 'string') return Date.parse(moment);
  throw new Refusal(
    'invalid',
    `${option}: must be a time, such as 2030-01-31T09:00 or "2h ago", not a position.`,
  );
}

async function report(
  options: Options,
  work: (progress: Progress) => Comparison | Promise<Comparison>,
): Promise<void> {
  const progress = new Progress();
  let comparison: Comparison;
  try {
    comparison = await work(progress);
  } finally {
    progress.clear();
  }
  show({ ok: true, warnings: undefined, ...comparison }, options, () => comparisonLines(comparison));
}

const replaying =
  (progress: Progress) =>
  (run: string, part: number): void =>
    progress.tell(() => `Replaying the ${run} run: ${Math.floor(part * 100)}% of the arrivals`);

export async function whatif(options: WhatifOptions): Promise<void> {
  const variant = {
    configuration: configurationIn(options.config),
    addedNodes: readAddedNodes(options.addNodes ?? []),
  };
  const period = {
    fromMs: await timeOf('--from', options.from, 'start'),
    toMs: await timeOf('--to', options.to, 'end'),
  };
  const commits = options.file === undefined ? readCommits(requireDatabaseUrl()) : readExport(options.file);
  await report(options, async (progress) => {
    const recording = await record(commits, period, (seq) =>
      progress.tell(() => `Reading the log: position ${seq}`),
    );
    return compare(recording, { old: {}, new: variant }, replaying(progress));
  });
}

export function simulate(names: string[], options: SimulateOptions): Promise<void> {
  const [chosen, against] = [configurationIn(options.config), configurationIn(options.against)];
  const addedNodes = readAddedNodes(options.addNodes ?? []);
  const trace = readTrace(names.map((name) => readTextFile(name, limits.traceBytes)));
  const configuration = chosen ?? configurationFor(trace);
  if (!chosen) trace.assumptions.push("With no --config, the trace's queues have equal shares.");
  const old = against || addedNodes.length > 0 ? { configuration: against ?? configuration } : undefined;
  return report(options, (progress) =>
    compare(trace, { old, new: { configuration, addedNodes } }, replaying(progress)),
  );
}
