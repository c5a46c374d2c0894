import { readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import { Client } from 'pg';
import { readBackup, writeBackup } from '#audit/backup/backup-file';
import { restoreRows } from '#audit/backup/restore';
import { limits } from '#contracts/wire';
import { AllotProcess, allot, until } from '../support/allot-process';
import { scratchFolder } from '../support/scratch-home';
import { freshDatabase } from '../support/servers';
import { ServiceRig } from '../support/service-rig';

const folder = scratchFolder();
const file = join(folder, 'backup.jsonl.gz');
const secretTask = { command: ['print'], env: { KEY: 'private-value' } };
let rig: ServiceRig;
let restored: ServiceRig;
let backedUp: { seq: number; digest: string };

const payloadApps = async (on: ServiceRig) =>
  (await on.sql('SELECT app FROM allot.payloads ORDER BY app')).map(({ app }) => app);
const submit = (on: ServiceRig, id: string) =>
  on.callUntilAnswered('app.submit', { id, tasks: [secretTask] }, 'alice');

async function restore(path: string, url?: string) {
  return restoreRows(url ?? (await freshDatabase()), (await readBackup(path)).rows);
}

beforeAll(async () => {
  [rig, restored] = await Promise.all([ServiceRig.start('all'), ServiceRig.start()]);
  await rig.configure('retention: { apps: 0, containers: 0 }');
  await rig.heartbeat('n1', { agent: true });
  await submit(rig, 'running');
  await rig.call('app.submit', { id: 'retired', tasks: [{ data: 'x' }] }, 'alice');
  await rig.call('app.kill', { id: 'retired' });
  await until(async () => (await rig.sql('SELECT FROM allot.archived_apps')).length > 0);
  backedUp = await rig.call('cluster.get', { settled: true, digest: true });
  expect((await rig.cli('backup', file, '--json')).json()).toMatchObject({ ok: true, seq: backedUp.seq });
});

afterAll(async () => {
  await Promise.all([rig.stop(), restored.stop()]);
  rmSync(folder, { recursive: true });
});

test('a restored cluster has the log, the payloads and the archive, and gives no id twice', async () => {
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const [before] = await rig.containersOf('running');
  const { epoch, seq } = (await restored.cli('restore', file, '--json')).json();
  expect(seq).toBe(backedUp.seq + 1);
  await restored.serve('all');

  expect((await restored.report('n1')).start).toMatchObject([{ id: before.id, ...secretTask }]);
  expect((await restored.call('app.get', { id: 'retired' })).app.state).toBe('killed');
  // A repeat is recognised by a hash whose key came with the backup.
  expect(await submit(restored, 'running')).toMatchObject({ ok: true, seq });
  await submit(restored, 'later');
  const [after] = await restored.containersOf('later');
  expect(epoch).toBeGreaterThan(1);
  expect([before.id, after.id]).toEqual([
    expect.stringMatching(/^c-1-/),
    expect.stringContaining(`c-${epoch}-`),
  ]);
  for (const { id } of [before, after])
    expect(JSON.stringify(await restored.callUntilAnswered('audit.explain', { container: id }))).toContain(
      `container ${id}`,
    );
  await restored.call('app.kill', { id: 'later' });
  expect((await restored.cli('audit', 'verify', '--at', `${backedUp.seq}`, '--json')).json().digest).toBe(
    backedUp.digest,
  );
  const live = await restored.call('cluster.get', { settled: true, digest: true });
  expect((await restored.cli('audit', 'verify', '--at', `${live.seq}`, '--json')).json().digest).toBe(
    live.digest,
  );
});

test('a restore never overwrites a log', () =>
  expect(restore(file, rig.variables.ALLOT_DATABASE_URL)).rejects.toThrow('already has a log'));

test('a damaged backup restores nothing, and a resaved one everything', async () => {
  const [url, text, copy] = [
    await freshDatabase(),
    gunzipSync(readFileSync(file)).toString(),
    join(folder, 'copy'),
  ];
  const attempt = (content: string) => (writeFileSync(copy, content), restore(copy, url));
  await expect(attempt(text.replace(/.*\n$/, ''))).rejects.toThrow('no closing line');
  await expect(attempt(text.slice(0, -200))).rejects.toThrow('not a whole row');
  await expect(attempt(text.replace('private-value', 'another-value'))).rejects.toThrow(
    'does not match the hash',
  );
  await expect(attempt(text.replace('alice', 'alina'))).rejects.toThrow('does not match its hash');
  await expect(attempt(text + text)).rejects.toThrow('more after');
  await expect(attempt('{"allotLog":1}\n')).rejects.toThrow('An export');
  await expect(attempt(text.replace(/"allotBackup":\d+/, '"allotBackup":99'))).rejects.toThrow('format 99');
  await expect(attempt(text.replace('{}', '{"../x":""}'))).rejects.toThrow('does not begin');
  expect(await attempt(`\ufeff${text.replaceAll('\n', '\r\n\r\n')}`)).toMatchObject({
    seq: backedUp.seq + 1,
  });
});

describe('a backup that could not be restored', () => {
  const earlier = join(folder, 'earlier.jsonl.gz');
  const expectOnlyEarlier = () => {
    expect(readFileSync(earlier, 'utf8')).toBe('the earlier backup');
    expect(readdirSync(folder).filter((name) => name.includes('partial'))).toEqual([]);
  };
  const backUpAfter = async (damage: string) => {
    const url = await freshDatabase();
    await restore(file, url);
    const client = new Client(url);
    await client.connect();
    await client.query(`SET session_replication_role = replica; ${damage}`).finally(() => client.end());
    return allot(['backup', earlier, '--force'], { ALLOT_DATABASE_URL: url });
  };
  beforeEach(() => writeFileSync(earlier, 'the earlier backup'));

  test.each([
    [`UPDATE allot.commits SET events = replace(events, 'alice', 'alina')`, 'does not match its hash'],
    ['DELETE FROM allot.commits WHERE first_seq = 2', 'the commit after position 1 starts at'],
    ['DELETE FROM allot.secret', 'allot.secret'],
    ['UPDATE allot.log_format SET format = 99', 'format 99'],
  ])('is not written after %s', async (damage, words) => {
    expect(await backUpAfter(damage)).toMatchObject({ status: 1, stderr: expect.stringContaining(words) });
    expectOnlyEarlier();
  });

  test('is not written if a line is over the limit', async () => {
    const backup = { format: 1, credentials: { big: 'x'.repeat(100) }, rows: Readable.from([]) };
    const limit = jest.replaceProperty(limits as { exportLineBytes: number }, 'exportLineBytes', 100);
    await expect(writeBackup(earlier, backup, { force: true }))
      .rejects.toThrow(/could not be restored.*longer than the limit/)
      .finally(() => limit.restore());
    expectOnlyEarlier();
  });

  test('is not written if there is no room for it', async () => {
    const run = new AllotProcess(['backup', earlier, '--force'], rig.variables, ['prlimit', '--fsize=100']);
    expect([await run.status, run.stderr]).toEqual([1, expect.stringContaining('was not written: EFBIG')]);
    expectOnlyEarlier();
  });

  test('is not one that lacks a payload, which is named both times', async () => {
    const named = expect.stringContaining('allot.payloads: "running".');
    expect(await backUpAfter('DELETE FROM allot.payloads')).toMatchObject({ status: 0, stderr: named });
    expect((await restore(earlier)).warnings).toEqual([named]);
  });
});

test('a backup of format 1 restores into a new home, with its credentials', async () => {
  const ALLOT_HOME = join(folder, 'home');
  const run = await allot(['restore', join(__dirname, '../formats/backup-1.jsonl'), '--json'], {
    ALLOT_HOME,
  });
  expect(run.json()).toMatchObject({ ok: true, seq: 10 });
  expect(readFileSync(join(ALLOT_HOME, 'credentials/nats.password'), 'utf8')).toBe('sample\n');
});

test('payloads are erased on demand, by the owner, once the app has ended', async () => {
  const erase = (id: string, user: string) => rig.callUntilAnswered('app.erase', { id }, user);
  expect((await erase('running', 'alice')).error.code).toBe('conflict');
  expect((await erase('retired', 'bob')).error.code).toBe('forbidden');
  expect(await payloadApps(rig)).toEqual(['retired', 'running']);
  const { seq } = await erase('retired', 'alice');
  expect(await payloadApps(rig)).toEqual(['running']);
  expect(await erase('retired', 'alice')).toMatchObject({ ok: true, seq });
  expect(await rig.sql(`SELECT data FROM allot.events WHERE type = 'app.erased'`)).toEqual([
    { data: { type: 'app.erased', by: 'alice', app: 'retired', user: 'alice' } },
  ]);
});

test('payloads are erased after their time, in memory and in the archive', async () => {
  const endOne = async (id: string) => {
    await rig.call('app.submit', { id, tasks: [{ data: 'x' }] });
    await rig.call('app.kill', { id });
  };
  await endOne('archived');
  await until(
    async () => (await rig.sql(`SELECT FROM allot.archived_apps WHERE id = 'archived'`)).length > 0,
  );
  await rig.configure('retention: { payloads: 1h }');
  await endOne('in-memory');
  expect(await payloadApps(rig)).toEqual(['archived', 'in-memory', 'running']);
  await rig.configure('retention: { payloads: 500ms }');
  await until(async () => (await payloadApps(rig)).length === 1);
  expect(await payloadApps(rig)).toEqual(['running']);
});

test('a scheduler notices a log that went backwards, and raises the epoch before it grants', async () => {
  const kept = await rig.head();
  await submit(rig, 'lost');
  const [lost] = await rig.containersOf('lost');
  // As if a standby that lacked the last commits had been promoted.
  await rig.sql(
    `SET session_replication_role = replica; DELETE FROM allot.commits WHERE first_seq > ${kept};
    DELETE FROM allot.payloads WHERE app = 'lost'`,
  );
  await submit(rig, 'next');
  const [next] = await rig.containersOf('next');
  expect(next.id).not.toMatch(/^c-1-/);
  expect((await rig.report('n1', { running: [lost.id] })).stop).toEqual([lost.id]);
  expect(
    await rig.sql(`SELECT data -> 'lostThrough' AS through FROM allot.events WHERE type = 'log.restored'`),
  ).toEqual([{ through: kept + 2 }]);

  const { epoch } = (await rig.cli('restore', '--in-place', '--json')).json();
  expect(epoch).toBeGreaterThan(Number(next.id.split('-')[1]));
  expect((await rig.cli('audit', 'verify', '--json')).json()).toEqual(expect.objectContaining({ ok: true }));
});
