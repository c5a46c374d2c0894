// Each format's sample answers the commands that take --file, with no cluster.
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

const main = join(__dirname, '../../dist/services/cli/main.js');
let folder: string;
beforeEach(() => (folder = mkdtempSync(join(tmpdir(), 'allot-test-'))));
afterEach(() => rmSync(folder, { recursive: true }));

function allot(command: string, file: string, input?: string) {
  const env = { ALLOT_HOME: join(folder, 'home'), TMPDIR: folder };
  const args = [main, ...command.split(' '), '--file', file, '--json'];
  const { status, stdout } = spawnSync(process.execPath, args, { env, input, encoding: 'utf8' });
  return { command, status, ...(JSON.parse(stdout) as object) };
}

function exportOf(format: number) {
  const rows = readFileSync(join(__dirname, `format-${format}.jsonl`), 'utf8')
    .trim()
    .split('\n');
  // The sample of format 1 holds the table's rows, and later ones are exports.
  const commits =
    format > 1
      ? rows.slice(1, -1).map((line) => JSON.parse(line))
      : rows.map((line) => {
          const { first_seq: firstSeq, last_seq: lastSeq, at, writer, events, hash } = JSON.parse(line);
          return { firstSeq, lastSeq, atMs: Date.parse(at), writer, events, hash };
        });
  const { lastSeq: seq, hash, atMs } = commits.at(-1)!;
  const lines = [{ allotLog: format }, ...commits, { commits: commits.length }].map((line) =>
    JSON.stringify(line),
  );
  return { lines, end: { seq, hash, at: new Date(atMs).toISOString() } };
}

test.each([
  [
    1,
    [
      'apps',
      'nodes --at 20',
      'reservations',
      'config show',
      'audit log',
      'audit usage',
      'audit diff 5',
      'whatif',
    ],
  ],
  [2, ['queues --at now', 'why', 'config history', 'audit explain version 1']],
])(
  'a compressed export of format %d answers, names its end and leaves no file',
  (format, commands) => {
    const { lines, end } = exportOf(format);
    const file = join(folder, 'log.jsonl.gz');
    writeFileSync(file, gzipSync(lines.join('\n')));
    for (const command of commands)
      expect(allot(command, file)).toMatchObject({ command, status: 0, export: end });
    expect(readdirSync(folder)).toEqual(['log.jsonl.gz']);
  },
  60_000,
);

test.each(['queues --at 5', 'whatif'])(
  '%s reads standard input, and refuses it if its end is altered or cut',
  (command) => {
    const { lines } = exportOf(1);
    const altered = lines.with(-2, lines.at(-2)!.replace('"atMs":1', '"atMs":2'));
    const refusal = (words: string) => ({ status: 1, error: { message: expect.stringContaining(words) } });
    expect(allot(command, '-', lines.join('\n'))).toMatchObject({ status: 0 });
    expect(allot(command, '-', altered.join('\n'))).toMatchObject(refusal('does not match its hash'));
    expect(allot(command, '-', lines.slice(0, -2).join('\n'))).toMatchObject(refusal('cut short'));
  },
  60_000,
);
