import { readFileSync, writeFileSync } from 'node:fs';
import { brotliCompressSync, brotliDecompressSync, crc32 } from 'node:zlib';
import { Agreement } from './agreement';
import { compareAtRest } from './at-rest';
import { compareInLockstep, compareShares } from './lockstep';
import type { SchedulerKind, Yarn } from './protocol';

export const comparisons = {
  lockstep: compareInLockstep,
  waited: (...[yarn, scheduler, seed, agreement]: Parameters<typeof compareAtRest>): Promise<void> =>
    compareInLockstep(yarn, scheduler, seed, agreement, true),
  rest: compareAtRest,
  shares: compareShares,
};

export type ComparisonKind = keyof typeof comparisons;

/** YARN's answers in one scenario. The calls follow from the seed, so only their checksum is kept. */
export interface YarnRecording {
  comparison: ComparisonKind;
  seed: number;
  calls: number;
  answers: unknown[];
}

export async function record(
  yarn: Yarn,
  scheduler: SchedulerKind,
  comparison: ComparisonKind,
  seed: number,
): Promise<YarnRecording> {
  const recording: YarnRecording = { comparison, seed, calls: 0, answers: [] };
  const recorded: Yarn = async (call, body) => {
    const answer = await yarn(call, body);
    recording.calls = crc32(JSON.stringify([call, body]), recording.calls);
    recording.answers.push(answer);
    return answer;
  };
  await comparisons[comparison](recorded, scheduler, seed, new Agreement());
  return recording;
}

export async function replay(
  scheduler: SchedulerKind,
  { comparison, seed, calls, answers }: YarnRecording,
  agreement: Agreement,
): Promise<void> {
  let [place, checksum] = [0, 0];
  const yarn: Yarn = (call, body) => {
    checksum = crc32(JSON.stringify([call, body]), checksum);
    return Promise.resolve(answers[place++] as never);
  };
  await comparisons[comparison](yarn, scheduler, seed, agreement);
  if (checksum !== calls)
    throw new Error(
      `${comparison} ${seed} now makes other calls; run npm run oracle -- record --scheduler ${scheduler}.`,
    );
}

export function writeRecordings(path: string, recordings: YarnRecording[]): void {
  writeFileSync(path, brotliCompressSync(JSON.stringify(recordings)));
}

export function readRecordings(path: string): YarnRecording[] {
  return JSON.parse(brotliDecompressSync(readFileSync(path)).toString()) as YarnRecording[];
}
