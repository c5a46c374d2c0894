import { setPriority } from 'node:os';
import { compare } from '#audit/whatif/compare';
import { record } from '#audit/whatif/recording';
import { translate } from '#config/translate';
import type { Comparison, ReplayTotals, WhatifReport } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import { fitting, timeOf } from '#core/views/page';
import { type ThreadResult, toThreadResult } from '#runtime/nest/thread-errors';
import { readCommits } from '#runtime/postgres/read-commits';
import { SharedProgress } from './shared-progress';
import type { WhatifRequest } from './whatif-jobs';

export interface ReplayTask {
  request: WhatifRequest;
  databaseUrl: string;
  cells: Float64Array;
}

/** On Linux a priority is the thread's own; elsewhere it would be the whole process's. */
if (process.platform === 'linux') setPriority(10);

/** As much as one reply can hold. */
function fitted({ queues, runs, assumptions }: Comparison): Omit<WhatifReport, 'from' | 'to'> {
  let shortened: true | undefined;
  const cut = <Item>(items: Item[], part: number): Item[] => {
    const kept = fitting(items, limits.pageBytes * part);
    if (kept.length < items.length) shortened = true;
    return kept;
  };
  const totals = (run: ReplayTotals): ReplayTotals => ({
    ...run,
    ranOut: run.ranOut && cut(run.ranOut, 1 / 8),
  });
  const kept = {
    queues: cut(queues, 3 / 4),
    runs: { old: runs.old && totals(runs.old), new: totals(runs.new) },
  };
  return { ...kept, assumptions, shortened };
}

/** The steps of `allot whatif --config`. */
export function replay({ request, databaseUrl, cells }: ReplayTask): Promise<ThreadResult<WhatifReport>> {
  return toThreadResult(async () => {
    const { files, from: fromMs, to: toMs } = request;
    if ((fromMs ?? -Infinity) >= (toMs ?? Infinity)) throw new Refusal('invalid', 'from: must be before to.');
    const [configuration, progress] = [translate(files), new SharedProgress(cells)];
    const recording = await record(readCommits(databaseUrl), { fromMs, toMs }, (seq) =>
      progress.write('reading', seq),
    );
    const comparison = compare(recording, { old: {}, new: { configuration } }, (run, part) =>
      progress.write(run, Math.floor(100 * part)),
    );
    return { from: timeOf(recording.fromMs), to: timeOf(recording.toMs), ...fitted(comparison) };
  });
}
