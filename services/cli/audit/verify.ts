import { commitsIn } from '#audit/offline/checked-export';
import type { Judge } from '#audit/verify/decision-judge';
import { withJudgeThread } from '#audit/verify/judge-thread';
import { type Verification, type VerifyOptions, verify } from '#audit/verify/verify';
import { verifyDatabase } from '#audit/verify/verify-database';
import { requireDatabaseUrl } from '#client/home/connection';
import { type OutputOptions, note, say } from '../terminal/output';
import { findingLine, reportLine } from './finding-line';
import { withProgress } from './log-progress';

export interface VerifyLogOptions extends Pick<VerifyOptions, 'at' | 'anchor'>, OutputOptions {
  file?: string;
}

function verification({ file, at, anchor }: VerifyLogOptions, judge: Judge): Promise<Verification> {
  if (file !== undefined) return verify(withProgress(commitsIn(file)), { at, anchor, judge });
  return verifyDatabase(requireDatabaseUrl(), { at, anchor, judge }, withProgress);
}

export async function verifyLog(options: VerifyLogOptions): Promise<void> {
  const result = await withJudgeThread((judge) => verification(options, judge));
  if (!result.ok) process.exitCode = 1;
  if (options.json) return say(JSON.stringify(result));
  if (!result.ok) {
    note(`error: at position ${result.error.seq}: ${result.error.message}`);
    for (const finding of result.stored ?? []) note(findingLine(finding, 'bad'));
    return;
  }
  say(`The log is whole through position ${result.seq}.`);
  for (const kind of ['grants', 'placings', 'requests', 'bookings', 'preemptions', 'ends'] as const)
    say(reportLine(kind, `${result[kind]} checked`));
  if (result.partlyCheckedBookings > 0)
    say(reportLine('', `${result.partlyCheckedBookings} recurring bookings were checked only in part`));
  for (const finding of result.stored) say(findingLine(finding, 'bad'));
  if (options.file !== undefined) say(reportLine('other tables', 'not checked: an export holds none'));
  say(reportLine('anchor', `${result.seq}:${result.hash}`));
  say(reportLine('digest', result.digest));
}
