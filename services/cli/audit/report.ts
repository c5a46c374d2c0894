import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { writeLines } from '#audit/line-file/write-lines';
import { databaseSource } from '#audit/report/database-source';
import { gapsOf, pageOf, zoneOf } from '#audit/report/page/page';
import { type Report, type ReportSource, buildReport } from '#audit/report/report';
import { readExport } from '#audit/verify/export-file';
import { withJudgeThread } from '#audit/verify/judge-thread';
import { verify } from '#audit/verify/verify';
import { requireDatabaseUrl } from '#client/home/connection';
import type { Moment } from '#contracts';
import { Refusal } from '#contracts/wire';
import { timeOf } from '#core/views/page';
import { stopSignal } from '#os/signals';
import type { Commit, Position } from '#runtime/replica/ports';
import { type WireMoment, periodOf } from '../input/moment';
import { type OutputOptions, note, say, show } from '../terminal/output';
import { withProgress } from './log-progress';

export interface ReportOptions extends OutputOptions {
  from?: string;
  to?: string;
  file?: string;
  anchor?: Position;
  force?: boolean;
}

function sourceOf(file: string | undefined, signal: AbortSignal): ReportSource {
  async function* shown(commits: AsyncIterable<Commit>): AsyncIterable<Commit> {
    for await (const commit of withProgress(commits)) {
      signal.throwIfAborted();
      yield commit;
    }
  }
  if (file === undefined) return databaseSource(requireDatabaseUrl(), shown);
  if (file === '-' || statSync(file, { throwIfNoEntry: false })?.isFile() === false)
    throw new Refusal('invalid', '--file: a report reads the export twice, so name a plain file.');
  const commits = (): AsyncIterable<Commit> => shown(readExport(file));
  return {
    kind: 'export',
    name: basename(file),
    commits,
    verify: (anchor, watch) => withJudgeThread((judge) => verify(watch(commits()), { anchor, judge })),
  };
}

function momentOf(moment: WireMoment | undefined): Moment | undefined {
  if (moment === undefined) return undefined;
  return typeof moment === 'number' ? { seq: moment } : { atMs: Date.parse(moment) };
}

function showOutcome(report: Report, page: string, options: OutputOptions): void {
  if (!report.figures) {
    const { seq, message } = report.verdict.error;
    process.exitCode = 1;
    if (options.json) return say(JSON.stringify({ ...report.verdict, file: page }));
    return note(
      `error: at position ${seq}: ${message}\nWrote ${page}, which reports this failure and has no figures.`,
    );
  }
  const { verdict, period } = report;
  const [from, to] = [timeOf(period.start.atMs), timeOf(period.end.atMs)];
  show({ ...verdict, file: page, from, to, warnings: gapsOf(report, zoneOf(report)) }, options, () => [
    `The log is whole through position ${verdict.seq}. Wrote ${page}, from ${from} to ${to}.`,
    `anchor  ${verdict.seq}:${verdict.hash}`,
  ]);
}

export async function writeReport(page: string, options: ReportOptions): Promise<void> {
  // So a slip in the arguments never replaces the export.
  if (!/\.html?$/i.test(page))
    throw new Refusal(
      'invalid',
      `${page} does not end in .html. Name the page to write; an export goes after --file.`,
    );
  const nowMs = Date.now();
  const { from, to } = await periodOf(options, 'end', nowMs);
  const timeZone = new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC';
  const request = { from: momentOf(from), to: momentOf(to), timeZone, anchor: options.anchor, nowMs };
  const signal = stopSignal();
  const source = sourceOf(options.file, signal);
  let report: Report | undefined;
  // The log is read only once the file is known to be writable.
  async function* text(): AsyncIterable<string> {
    report = await buildReport(source, request);
    yield pageOf(report);
  }
  await writeLines(page, text(), { force: options.force, signal });
  showOutcome(report!, page, options);
}
