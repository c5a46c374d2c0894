import { setPriority } from 'node:os';
import { workerData } from 'piscina';
import { databaseSource } from '#audit/report/database-source';
import { pageOf } from '#audit/report/page/page';
import { buildReport } from '#audit/report/report';
import type { Body, WrittenReport } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import { bytesOf } from '#core/views/page';
import { type ThreadResult, toThreadResult } from '#runtime/nest/thread-errors';
import type { Commit } from '#runtime/replica/ports';

/** On Linux a priority is the thread's own; elsewhere it would be the whole process's. */
if (process.platform === 'linux') setPriority(10);

const tooLarge = (what: string): Refusal =>
  new Refusal('invalid', `${what}; write it with "allot audit report", which has no such limit.`);

export function write({ from, to, timeZone }: Body<'audit.report'>): Promise<ThreadResult<WrittenReport>> {
  const startMs = performance.now();
  async function* inTime(commits: AsyncIterable<Commit>): AsyncIterable<Commit> {
    for await (const commit of commits) {
      if (performance.now() - startMs > 1000 * limits.auditRunSeconds)
        throw tooLarge(`The report needs more than the limit of ${limits.auditRunSeconds} s of replaying`);
      yield commit;
    }
  }
  return toThreadResult(async () => {
    const source = databaseSource(workerData as string, inTime);
    const report = await buildReport(source, { from, to, timeZone, nowMs: Date.now() });
    const html = pageOf(report);
    if (bytesOf(html) > limits.pageBytes) throw tooLarge(`The report is over ${limits.pageBytes / 1024} KiB`);
    return { html, failure: report.verdict.ok ? undefined : report.verdict.error.message };
  });
}
