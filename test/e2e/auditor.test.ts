// Follows docs/guides/auditing.md, with the guide's own SQL, on a recorded log.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from 'pg';
import { repair } from '#audit/verify/repair';
import { writeSnapshot } from '../../services/audit/snapshot-writer';
import { allot } from '../support/allot-process';
import { DatabaseRig } from '../support/database-rig';
import { append, commitAfter, silent } from '../support/log-samples';

const guide = readFileSync(join(__dirname, '../../docs/guides/auditing.md'), 'utf8');
const [grants, ...queries] = [...guide.matchAll(/```sql\n(.*?)```/gs)].map(([, sql]) => sql!);
const folder = mkdtempSync(join(tmpdir(), 'allot-auditor-'));
const exported = join(folder, 'log.jsonl.gz');
let rig: DatabaseRig;
let url: URL;
let end: { seq: number; hash: string };
let text: string;

const audit = (...args: string[]) => allot(['audit', ...args], { ALLOT_DATABASE_URL: url.href });

async function asAuditor(sql: string) {
  const client = new Client(url.href);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

function saved(content: string) {
  writeFileSync(join(folder, 'copy.jsonl'), content);
  return join(folder, 'copy.jsonl');
}

beforeAll(async () => {
  rig = await DatabaseRig.migrated();
  const lines = readFileSync(join(__dirname, '../formats/format-1.jsonl'), 'utf8').trim().split('\n');
  await rig.sql(
    `INSERT INTO allot.commits SELECT * FROM json_populate_recordset(NULL::allot.commits, $rows$[${lines.join()}]$rows$)`,
  );
  const { last_seq: seq, hash } = JSON.parse(lines.at(-1)!);
  const description = { resources: {}, capacity: {}, rack: 'Zürich 🚀\u2028', healthy: true, agent: false };
  const last = commitAfter({ seq, hash }, [{ type: 'node.registered', by: 'far', node: 'far', description }]);
  await append(rig.log(), { seq, hash }, { commits: [last] });
  end = { seq: last.lastSeq, hash: last.hash };
  // The sample is the log alone, without its archive.
  await repair(rig.url);
  await writeSnapshot({ log: rig.log(), store: await rig.store(), logger: silent });

  url = new URL(rig.url);
  [url.username, url.password] = [`auditor_${url.pathname.slice(1)}`, 'PASSWORD'];
  await rig.sql(grants!.replaceAll('auditor', url.username));
  expect((await audit('export', exported, '--json')).json()).toMatchObject({ ok: true, ...end });
  text = (await audit('export', '-')).stdout;
});

afterAll(async () => {
  rmSync(folder, { recursive: true });
  await rig.close();
});

test.each([
  'SELECT FROM allot.payloads',
  'SELECT FROM allot.secret',
  'DELETE FROM allot.archived_containers',
  'DELETE FROM allot.snapshots',
  'INSERT INTO allot.commits SELECT * FROM allot.commits',
])('the role may not %s', (sql) => expect(asAuditor(sql)).rejects.toThrow('permission denied'));

test('every query of the guide finds something', async () => {
  expect(queries.length).toBeGreaterThan(3);
  for (const sql of queries) expect([sql, await asAuditor(sql)]).not.toEqual([sql, []]);
});

test('the database and its export verify alike', async () => {
  const online = (await audit('verify', '--json')).json();
  expect(online).toMatchObject({ ok: true, ...end, snapshots: [end.seq] });
  const offline = await allot(['audit', 'verify', '--file', exported, '--json']);
  expect(offline.json()).toEqual({ ...online, snapshots: null, stored: [] });
  const tampered = await allot([
    'audit',
    'verify',
    '--file',
    saved(text.replace('Zürich', 'Bern')),
    '--json',
  ]);
  expect([tampered.status, tampered.json().error.seq]).toEqual([1, end.seq]);
});

test('a changed snapshot is reported, and a role that may not read it is told so', async () => {
  await rig.sql(`UPDATE allot.snapshot_parts SET body = replace(body, 'Zürich', 'Bern')`);
  expect((await audit('verify', '--json')).json().error).toMatchObject({
    seq: end.seq,
    message: expect.stringContaining('differs from the replay'),
  });
  await rig.sql(`REVOKE SELECT ON allot.snapshot_parts FROM ${url.username}`);
  expect(await audit('verify')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('not checked: this role may not read'),
  });
});

const pythonIsMissing = spawnSync('python3', ['--version']).error !== undefined;

(pythonIsMissing ? describe.skip : describe)('examples/verify_log.py (needs python3)', () => {
  const script = (...args: string[]) =>
    spawnSync('python3', [join(__dirname, '../../examples/verify_log.py'), ...args], { encoding: 'utf8' });

  test('it reaches the same anchor', () => {
    const anchor = `${end.seq}:${end.hash}`;
    expect(script(exported, anchor)).toMatchObject({ status: 0, stdout: `${anchor}\n` });
    expect(script(saved(`\ufeff${text.replaceAll('\n', '\r\n')}`)).stdout).toBe(`${anchor}\n`);
  });

  test('it finds a changed commit, a lost one, a cut file and a wrong anchor', () => {
    const failure = (words: string) => ({ status: 1, stdout: '', stderr: expect.stringContaining(words) });
    const lines = text.split('\n');
    expect(script(saved(text.replace('Zürich', 'Bern')))).toMatchObject(failure(`position ${end.seq}.`));
    expect(script(saved(lines.toSpliced(1, 1).join('\n')))).toMatchObject(failure('position 1.'));
    expect(script(saved(lines.slice(0, -2).join('\n')))).toMatchObject(failure('cut short'));
    expect(script(exported, `${end.seq}:${'0'.repeat(64)}`)).toMatchObject(failure('rewritten'));
  });
});
