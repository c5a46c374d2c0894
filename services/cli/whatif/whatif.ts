import { CheckedExport, type ExportEnd, commitsIn } from '#audit/offline/checked-export';
import { readAddedNodes } from '#audit/whatif/added-nodes';
import { compare } from '#audit/whatif/compare';
import { type Recording, type ReplayPeriod, record } from '#audit/whatif/recording';
import { configurationFor, readTrace } from '#audit/whatif/trace';
import type { Report } from '#audit/whatif/wording';
import { requireDatabaseUrl } from '#client/home/connection';
import { translate } from '#config/translate';
import { Refusal, limits } from '#contracts/wire';
import type { Translated } from '#core/commands/apply-configuration';
import { readCommits } from '#runtime/postgres/read-commits';
import { readTextFile } from '../config/files';
import { readConfigFiles } from '../config/read-config';
import { noteEnd } from '../connection/with-export';
import { isPosition, periodOf } from '../input/moment';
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

async function replayPeriodOf(options: WhatifOptions): Promise<ReplayPeriod> {
  for (const bound of ['from', 'to'] as const)
    if (isPosition(options[bound] ?? ''))
      throw new Refusal(
        'invalid',
        `--${bound}: must be a time, such as 2030-01-31T09:00 or "2h ago", not a position.`,
      );
  const { from, to } = await periodOf(options, 'last');
  const [fromMs, toMs] = [from, to].map((time) =>
    time === undefined ? undefined : new Date(time).getTime(),
  );
  return { fromMs, toMs };
}

async function report(
  options: Options,
  work: (progress: Progress) => Report | Promise<Report>,
): Promise<void> {
  const progress = new Progress();
  let comparison: Report;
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

/** An export is read to its end, though the period may end sooner, so that a damaged one gives no answer. */
async function recordingOf(
  file: string | undefined,
  period: ReplayPeriod,
  progress: (seq: number) => void,
): Promise<{ recording: Recording; end?: ExportEnd }> {
  if (file === undefined)
    return { recording: await record(readCommits(requireDatabaseUrl()), period, progress) };
  const commits = new CheckedExport(commitsIn(file), progress);
  return { recording: await record(commits, period), end: await commits.finish() };
}

export async function whatif(options: WhatifOptions): Promise<void> {
  const variant = {
    configuration: configurationIn(options.config),
    addedNodes: readAddedNodes(options.addNodes ?? []),
  };
  const period = await replayPeriodOf(options);
  await report(options, async (progress) => {
    const { recording, end } = await recordingOf(options.file, period, (seq) =>
      progress.tell(() => `Reading the log: position ${seq}`),
    );
    progress.clear();
    if (end && !options.json) noteEnd(end);
    const warnings =
      end && period.toMs !== undefined && period.toMs > Date.parse(end.at)
        ? [`to: the export ends before ${new Date(period.toMs).toISOString()}. The answer stops at its end.`]
        : undefined;
    const [from, to] = [recording.fromMs, recording.toMs].map((atMs) => new Date(atMs).toISOString());
    return {
      warnings,
      export: end,
      from,
      to,
      ...compare(recording, { old: {}, new: variant }, replaying(progress)),
    };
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
