// A database as format 1 left it, which goes on in today's format.
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DataSource } from 'typeorm';
import { dataSourceOptions } from '#runtime/postgres/data-source';
import { readDurableRows } from '#runtime/postgres/durable-tables';
import { logFormat } from '#runtime/postgres/format';
import { migrations } from '../../migrations';
import { allot, until } from '../support/allot-process';
import { scratchFolder } from '../support/scratch-home';
import { freshDatabase } from '../support/servers';
import { ServiceRig } from '../support/service-rig';

const migrationsOfFormat1 = 7;
const lines = readFileSync(join(__dirname, 'format-1.jsonl'), 'utf8').trim().split('\n');
const { last_seq: lastSeq, hash: lastHash } = JSON.parse(lines.at(-1)!);
const anchor = `${lastSeq}:${lastHash}`;
const folder = scratchFolder();
let rig: ServiceRig;

async function withMigrations(count: number, use: (source: DataSource) => Promise<unknown>) {
  const options = dataSourceOptions(rig.variables.ALLOT_DATABASE_URL, 'test');
  const source = await new DataSource({ ...options, migrations: migrations.slice(0, count) }).initialize();
  await use(source).finally(() => source.destroy());
}

const headerOf = (name: string) => JSON.parse(readFileSync(join(folder, name), 'utf8').split('\n')[0]!);
const storedFormat = async () => (await rig.sql('SELECT format FROM allot.log_format'))[0].format;

beforeAll(async () => {
  rig = await ServiceRig.start();
  await rig.sql('CREATE SCHEMA allot');
  await withMigrations(migrationsOfFormat1, (source) => source.runMigrations());
  await rig.sql('INSERT INTO allot.commits SELECT * FROM json_populate_recordset(NULL::allot.commits, $1)', [
    `[${lines.join()}]`,
  ]);
});
afterAll(async () => {
  await rig.stop();
  rmSync(folder, { recursive: true });
});

test('repairing, verifying and backing it up leave it at format 1, which the backup says', async () => {
  // The sample is the log alone, without its archive.
  expect(await rig.cli('audit', 'repair')).toMatchObject({ status: 0 });
  expect((await rig.cli('audit', 'verify', '--json')).json()).toMatchObject({ ok: true, seq: lastSeq });
  expect(await rig.cli('backup', join(folder, 'before'))).toMatchObject({ status: 0 });
  expect([await storedFormat(), headerOf('before').allotBackup]).toEqual([1, 1]);
});

test('an export of format 1 verifies', async () => {
  await rig.cli('audit', 'export', join(folder, 'old'));
  const text = readFileSync(join(folder, 'old'), 'utf8');
  writeFileSync(join(folder, 'old'), text.replace(/^.*/, '{"allotLog":1}'));
  expect(await allot(['audit', 'verify', '--file', join(folder, 'old'), '--anchor', anchor])).toMatchObject({
    status: 0,
  });
});

test('the first service raises the format, and the log goes on with new events', async () => {
  await rig.serve('all');
  expect(await storedFormat()).toBe(logFormat);
  await rig.heartbeat('new', { agent: true, features: ['cwd'] });
  const tasks = [{ command: ['work'], cwd: '/data', retries: 2 }];
  await rig.call('app.submit', { id: 'later', queue: 'ml', tasks }, 'bob');
  for (let failures = 0; failures < 3; failures++) {
    const { id } = await until(async () => (await rig.report('new')).start[0]);
    await rig.report('new', { finished: [{ id, reason: 'out-of-memory' }] });
  }
  const { events } = await rig.callUntilAnswered('audit.log', { type: 'retry.due' });
  expect(events).toMatchObject([{ app: 'later' }]);
  const past = await rig.call('audit.query', { at: 36, call: 'node.list' });
  expect(past.nodes[0]).toMatchObject({ id: 'cpu-1', accepting: true, containers: 2 });
});

test('all of it verifies, exports, backs up and restores', async () => {
  const [exported, backup] = [join(folder, 'export'), join(folder, 'after')];
  await rig.cli('audit', 'export', exported);
  const { seq } = (await rig.cli('backup', backup, '--json')).json();
  expect([headerOf('export').allotLog, headerOf('after').allotBackup]).toEqual([logFormat, logFormat]);
  const verify = ['audit', 'verify', '--anchor', anchor, '--json'];
  expect((await allot([...verify, '--file', exported])).json()).toMatchObject({ ok: true });
  const python = spawnSync('python3', [join(__dirname, '../../examples/verify_log.py'), exported, anchor]);
  expect(python.status).toBe(0);

  const restored = { ALLOT_DATABASE_URL: await freshDatabase() };
  expect(await allot(['restore', backup], restored)).toMatchObject({ status: 0 });
  const { digest } = (await rig.cli(...verify, '--at', `${seq}`)).json();
  expect((await allot([...verify, '--at', `${seq}`], restored)).json()).toMatchObject({
    ok: true,
    seq,
    digest,
  });
});

test('a backup that began before the upgrade is refused, since it would name the wrong format', async () => {
  const rows = readDurableRows(rig.variables.ALLOT_DATABASE_URL, 1)[Symbol.asyncIterator]();
  await expect(rows.next()).rejects.toThrow('upgraded just now');
});

test('the format cannot be lowered again', async () => {
  const RaiseFormat = migrations[migrationsOfFormat1]!;
  const lowering = withMigrations(0, (source) => new RaiseFormat().down(source.createQueryRunner()));
  await expect(lowering).rejects.toThrow('restore a backup');
  expect(await storedFormat()).toBe(logFormat);
});
