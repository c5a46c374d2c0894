import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeExport } from '#audit/verify/export-file';
import { verify } from '#audit/verify/verify';
import { endOf, genesis } from '#runtime/replica/chain';
import type { Commit } from '#runtime/replica/ports';
import { allot } from '../support/allot-process';
import { commitAfter } from '../support/log-samples';

const folder = mkdtempSync(join(tmpdir(), 'allot-verify-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** 30 MB, which is more than the thread that audits decisions may be behind. */
function logWith(forgedAt?: number) {
  const capacity = { memory: 1 };
  const attributes = { note: 'x'.repeat(100_000) };
  const description = { resources: capacity, capacity, healthy: true, agent: false, attributes };
  const commits: Commit[] = [];
  for (let seq = 1; seq <= 300; seq++) {
    const event =
      seq === forgedAt
        ? { type: 'node.draining', by: 'mallory', node: 'n1' }
        : { type: 'node.registered', by: `n${seq}`, node: `n${seq}`, description };
    commits.push(commitAfter(commits.length > 0 ? endOf(commits.at(-1)!) : genesis, [event]));
  }
  return commits;
}

test.each([undefined, 2, 290, 300])(
  'the command, with its second thread, agrees with one thread on a log forged at %s',
  async (forgedAt) => {
    const [commits, file] = [logWith(forgedAt), join(folder, `${forgedAt}.jsonl`)];
    await writeExport(file, commits);
    const result = JSON.parse((await allot(['audit', 'verify', '--json', '--file', file])).stdout);
    expect(result.error?.seq).toBe(forgedAt);
    expect(result).toEqual(await verify(commits));
  },
);
