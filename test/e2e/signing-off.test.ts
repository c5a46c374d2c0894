// Follows docs/guides/signing-off.md, with the guide's own commands and no cluster.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeExport } from '#audit/verify/export-file';
import { auditedMonth } from '../support/audited-month';

const guide = readFileSync(join(__dirname, '../../docs/guides/signing-off.md'), 'utf8');
const commands = [...guide.matchAll(/```sh\n(.*?)```/gs)].map(([, text]) => text!).join('');
const main = join(__dirname, '../../dist/services/cli/main.js');
const folder = mkdtempSync(join(tmpdir(), 'allot-signing-off-'));
const read = (name: string) => readFileSync(join(folder, name), 'utf8');
let anchor: string;

/** The recorded month is in 2030, so the auditor's `Date.now` is moved past it. */
function shell(script: string) {
  const allot = `allot() { "${process.execPath}" -r ./later.cjs "${main}" "$@"; }`;
  return spawnSync('bash', ['-euo', 'pipefail', '-c', `${allot}\n${script}`], {
    cwd: folder,
    env: { PATH: process.env.PATH, ALLOT_HOME: '/nonexistent/allot' },
    encoding: 'utf8',
  });
}

beforeAll(async () => {
  const { commits } = (await auditedMonth()).cluster.database;
  await writeExport(join(folder, 'log.jsonl.gz'), commits);
  writeFileSync(join(folder, 'december.anchor'), `${commits[0]!.lastSeq}:${commits[0]!.hash}\n`);
  writeFileSync(
    join(folder, 'later.cjs'),
    "const { now } = Date; const byMs = Date.parse('2030-02-03') - now(); Date.now = () => now() + byMs;",
  );
  anchor = `${commits.at(-1)!.lastSeq}:${commits.at(-1)!.hash}`;
});
afterAll(() => rmSync(folder, { recursive: true }));

test('the guide leads from an export to a page and the next anchor', () => {
  const { status, stdout, stderr } = shell(commands);
  expect({ status, stderr }).toEqual({
    status: 0,
    stderr: expect.stringContaining('The period is cut short'),
  });
  expect(stdout).toMatch(/root\.research\.capacity.*container\.warned.*sweep.*bob's app api/s);
  expect(read('january.anchor')).toBe(`${anchor}\n`);
  for (const text of [anchor, read('december.anchor').trim(), 'Europe/Berlin', '2030-01-01 00:00:00 to'])
    expect(read('january.html')).toContain(text);
});

test('a failure is written down, exits with 1, and replaces a page only with --force', () => {
  writeFileSync(join(folder, 'old.html'), 'signed');
  const command = `allot audit report --file log.jsonl.gz --anchor 1:${'f'.repeat(64)} old.html`;
  expect(shell(command).stderr).toContain('add --force');
  expect(read('old.html')).toBe('signed');
  expect(shell(`${command} --force`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('rewritten'),
  });
  expect(read('old.html')).toContain('VERIFICATION FAILED');
});

test.each([
  ['--force log.jsonl.gz', 'does not end in .html'],
  ['--file - new.html', 'name a plain file'],
  ['--file december.anchor new.html', 'does not begin as'],
  ['--file log.jsonl.gz --from 2030-02-01 new.html', 'Use a later export'],
])('audit report %s is refused, and leaves no file', (args, message) => {
  const before = readdirSync(folder);
  expect(shell(`allot audit report ${args}`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
  expect(readdirSync(folder)).toEqual(before);
});
