// `audit verify` and `audit repair` on the index, the archive and snapshots.
import { join } from 'node:path';
import { raiseStoredEpoch } from '#audit/backup/restore';
import { Indexer } from '#audit/history/indexer';
import { PostgresCatalog } from '#audit/history/postgres-catalog';
import { repair } from '#audit/verify/repair';
import { type Watch, verifyDatabase } from '#audit/verify/verify-database';
import { checksumSql } from '#runtime/postgres/snapshot-checksums';
import { writeSnapshot } from '../../services/audit/snapshot-writer';
import { allot, until } from '../support/allot-process';
import { DatabaseRig } from '../support/database-rig';
import { silent } from '../support/log-samples';
import { ServiceRig } from '../support/service-rig';

const tasks = [{ count: 2, resources: { memory: 1, vcores: 0.001 } }];
const sound = {
  ok: true,
  stored: expect.not.arrayContaining([expect.objectContaining({ status: 'failed' })]),
};

describe('a database from a backup of format 1, indexed in two runs', () => {
  let rig: DatabaseRig;
  const tables = [
    'snapshots',
    'snapshot_parts',
    'event_index_head',
    'event_index',
    'archived_apps',
    'archived_containers',
  ];
  const contents = (...names: string[]) =>
    Promise.all(names.map((name) => rig.sql(`SELECT t::text FROM allot.${name} t ORDER BY 1`)));
  const cli = (url: string, ...args: string[]) => allot(['audit', ...args], { ALLOT_DATABASE_URL: url });

  beforeAll(async () => {
    rig = await DatabaseRig.empty();
    const backup = join(__dirname, '../formats/backup-1.jsonl');
    expect(await allot(['restore', backup], { ALLOT_DATABASE_URL: rig.url })).toMatchObject({ status: 0 });
    const ports = {
      log: rig.log(),
      store: await rig.store(),
      catalog: new PostgresCatalog(rig.url),
      logger: silent,
    };
    await new Indexer(ports).catchUp();
    await raiseStoredEpoch(rig.url);
    await new Indexer(ports).catchUp();
    ports.catalog.close();
    await writeSnapshot(ports);
    await rig.sql(tables.map((name) => `CREATE TABLE public.${name} AS TABLE allot.${name}`).join(';'));
  });
  beforeEach(() =>
    rig.sql(
      tables
        .map((name) => `DELETE FROM allot.${name}; INSERT INTO allot.${name} TABLE public.${name}`)
        .join(';'),
    ),
  );
  afterAll(() => rig.close());

  test('it verifies, every row of it, and a repair changes nothing', async () => {
    const before = await contents(...tables);
    const stored = [0, 3, 4, 5].map((place) => ({
      table: tables[place],
      status: 'checked',
      rows: before[place]!.length,
    }));
    expect(stored.map(({ rows }) => rows)).not.toContain(0);
    expect(await verifyDatabase(rig.url)).toMatchObject({
      ok: true,
      stored: [...stored, { table: 'payloads' }, { table: 'definitions' }],
    });
    expect(await repair(rig.url)).toMatchObject({ stored: [...stored, { table: 'payloads' }] });
    expect(await contents(...tables)).toEqual(before);
  });

  const [index, apps, runs] = ['event_index', 'archived_apps', 'archived_containers'];
  const restores = `key = 'type log.restored'`;
  const firstRestore = `${restores} AND last_seq = (SELECT min(last_seq) FROM allot.event_index WHERE ${restores})`;
  const forge = `
    UPDATE allot.snapshot_parts SET body = replace(body, 'alice', 'bob');
    UPDATE allot.snapshot_parts p SET checksum = ${checksumSql} FROM allot.snapshots s WHERE s.seq = p.seq`;

  test.each([
    [index, 'user alice', `DELETE FROM allot.event_index WHERE key = 'user alice'`],
    [index, 'log.restored', `DELETE FROM allot.event_index WHERE ${firstRestore}`],
    [index, 'holds position', 'DELETE FROM allot.event_index'],
    [index, 'user eve', `INSERT INTO allot.event_index VALUES ('user eve', 3, '')`],
    [index, 'nonsense', `INSERT INTO allot.event_index VALUES ('nonsense', -1, '')`],
    [index, 'user alice', `INSERT INTO allot.event_index VALUES ('user alice', 9999, '')`],
    [index, 'user alice', `UPDATE allot.event_index SET positions = '' WHERE key = 'user alice'`],
    [index, 'app retired', `UPDATE allot.event_index SET last_seq = last_seq + 1 WHERE key = 'app retired'`],
    [index, 'app retired', `UPDATE allot.event_index SET last_seq = last_seq - 1 WHERE key = 'app retired'`],
    [index, 'ends at', 'DELETE FROM allot.event_index_head'],
    ['event_index_head', 'head', `UPDATE allot.event_index_head SET hash = 'other'`],
    ['event_index_head', 'head', 'UPDATE allot.event_index_head SET seq = seq + 1'],
    [apps, 'retired', 'DELETE FROM allot.archived_apps'],
    [apps, 'retired', `UPDATE allot.archived_apps SET body = replace(body, 'alice', 'bob')`],
    [apps, 'retired', `UPDATE allot.archived_apps SET body = 'not JSON'`],
    [apps, 'retired', `UPDATE allot.archived_apps SET user_name = 'bob'`],
    [apps, 'retired', `UPDATE allot.archived_apps SET fingerprint = 'other'`],
    [apps, 'retired', 'UPDATE allot.archived_apps SET seq = 1'],
    [apps, 'retired', 'UPDATE allot.archived_apps SET seq = 9999'],
    [apps, 'other', `UPDATE allot.archived_apps SET id = 'other'`],
    [apps, 'extra', `INSERT INTO allot.archived_apps VALUES ('extra', 'eve', 9999, '', '{}')`],
    [runs, 'alice', 'DELETE FROM allot.archived_containers'],
    [runs, 'alice', `UPDATE allot.archived_containers SET body = replace(body, 'n1', 'n2')`],
    [runs, 'alice', `UPDATE allot.archived_containers SET apps = '{other}'`],
    [runs, 'alice', 'UPDATE allot.archived_containers SET first_seq = 1'],
    [runs, 'alice', 'UPDATE allot.archived_containers SET last_seq = 9999'],
    [runs, 'bob', `UPDATE allot.archived_containers SET user_name = 'bob'`],
    [runs, 'eve', `INSERT INTO allot.archived_containers VALUES ('eve', 1, 1, '{}', '[]')`],
    ['snapshot_parts', 'part', forge],
    ['snapshot_parts', 'part 0', `UPDATE allot.snapshot_parts SET body = body || ' '`],
    ['snapshot_parts', 'part 1', `UPDATE allot.snapshot_parts SET checksum = '' WHERE part = 1`],
    ['snapshot_parts', 'part', 'DELETE FROM allot.snapshot_parts WHERE part > 0'],
    [
      'snapshot_parts',
      'part 99',
      `INSERT INTO allot.snapshot_parts SELECT format, seq, 99, '' FROM allot.snapshots`,
    ],
    ['snapshots', 'snapshot', 'UPDATE allot.snapshots SET parts = parts + 1'],
    ['snapshots', 'snapshot', `UPDATE allot.snapshots SET hash = 'other'`],
    ['snapshots', '9999', `INSERT INTO allot.snapshots SELECT max(format), 9999, '', 1 FROM allot.snapshots`],
  ])('%s, naming %s: %s', async (table, row, change) => {
    const archive = await contents(apps, runs);
    await rig.sql(change);
    expect(await verifyDatabase(rig.url)).toMatchObject({
      error: { table, row: expect.stringMatching(row) },
    });
    const warn = jest.fn();
    await repair(rig.url, { warn });
    expect(warn).toHaveBeenCalledTimes(table.startsWith('snapshot') ? 1 : 0);
    expect(await verifyDatabase(rig.url)).toMatchObject(sound);
    expect(await contents(apps, runs)).toEqual(archive);
  });

  test('other formats, and keys in another order, raise no alarm', async () => {
    await rig.sql(`
      UPDATE allot.event_index_head SET format = 0; DELETE FROM allot.event_index;
      INSERT INTO allot.snapshots VALUES (0, 1, '', 1); UPDATE allot.archived_apps SET body = body::jsonb::text`);
    expect(await verifyDatabase(rig.url)).toMatchObject({
      ok: true,
      stored: [
        { note: expect.stringContaining('other formats') },
        { status: 'skipped' },
        { rows: 1 },
        { rows: 1 },
        { table: 'payloads' },
        { table: 'definitions' },
      ],
    });
  });

  test('rows past `at` are not judged', async () => {
    await rig.sql(`${forge}; INSERT INTO allot.event_index VALUES ('user eve', 9999, '')`);
    expect(await verifyDatabase(rig.url, { at: 1 })).toMatchObject({ ok: true, snapshots: [] });
  });

  test('an interrupted repair keeps an archived id taken, and the next one finishes', async () => {
    await rig.sql('UPDATE allot.archived_apps SET seq = 1');
    let passes = 0;
    const watch: Watch = async function* (commits) {
      passes++;
      for await (const commit of commits) {
        expect(await rig.sql('SELECT id FROM allot.archived_apps')).toEqual([{ id: 'retired' }]);
        yield commit;
      }
      if (passes === 2) throw new Error('interrupted');
    };
    await expect(repair(rig.url, { watch })).rejects.toThrow('interrupted');
    await repair(rig.url);
    expect(await verifyDatabase(rig.url)).toMatchObject(sound);
  });

  test('a role is told what it could not read, and the grant helps', async () => {
    const url = new URL(rig.url);
    [url.username, url.password] = [`reader_${url.pathname.slice(1)}`, 'only-reads'];
    await rig.sql(`
      CREATE ROLE ${url.username} LOGIN PASSWORD '${url.password}';
      GRANT USAGE ON SCHEMA allot TO ${url.username}; GRANT SELECT ON allot.commits TO ${url.username}`);
    const { stdout } = await cli(url.href, 'verify');
    expect(stdout).toMatch(/archived_apps +not checked: this role may not read allot.archived_apps/);
    await expect(repair(url.href)).rejects.toThrow('may not read');
    const { stored = [] } = await verifyDatabase(url.href);
    for (const finding of stored) if (finding.status === 'unreadable') await rig.sql(finding.grant);
    await rig.sql(`GRANT SELECT ON allot.secret, allot.log_format TO ${url.username}`);
    expect(await verifyDatabase(url.href)).toEqual(await verifyDatabase(rig.url));
  });

  test('nothing is repaired from a log that fails its hashes or its anchor', async () => {
    await rig.sql('DELETE FROM allot.archived_apps');
    await expect(repair(rig.url, { anchor: { seq: 1, hash: 'f'.repeat(64) } })).rejects.toThrow('anchor');
    await rig.sql(`
      ALTER TABLE allot.commits DISABLE TRIGGER append_only;
      UPDATE allot.commits SET writer = 'other' WHERE first_seq = (SELECT max(first_seq) FROM allot.commits)`);
    expect(await cli(rig.url, 'repair')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('its hash'),
    });
    expect(await contents(apps)).toEqual([[]]);
  });
});

describe('a live cluster', () => {
  let rig: ServiceRig;
  let url: string;
  const archived = (id: string) =>
    until(async () => (await rig.sql('SELECT body FROM allot.archived_apps WHERE id = $1', [id]))[0]);
  const hasRetired = (id: string) =>
    until(async () => !(await rig.call('app.list', {})).apps.some((app: { id: string }) => app.id === id));

  async function runApp(id: string, user = 'alice') {
    await rig.call('app.submit', { id, tasks }, user);
    await rig.call('app.kill', { id }, user);
  }

  /** Runs `during` when that pass over the log has begun. */
  const meanwhile = (pass: number, during: () => Promise<unknown>): Watch =>
    async function* (commits) {
      let isDue = --pass === 0;
      for await (const commit of commits) {
        if (isDue) await during();
        isDue = false;
        yield commit;
      }
    };

  beforeAll(async () => {
    rig = await ServiceRig.start('all');
    url = rig.variables.ALLOT_DATABASE_URL;
    await rig.configure('retention: {age: 1s}\nnodeExpiry: 1h\nqueues: {default: {}}');
    await rig.heartbeat('n1');
    await runApp('first');
    await archived('first');
    await rig.callUntilAnswered('audit.log', {});
  });
  afterAll(() => rig.stop());

  test('what it archives, indexes and erases during a verification raises no alarm', async () => {
    const work = async () => {
      await runApp('second');
      await archived('second');
      await rig.call('app.erase', { id: 'first' }, 'alice');
      await rig.call('audit.log', {});
    };
    expect(await verifyDatabase(url, {}, meanwhile(1, work))).toMatchObject(sound);
    expect(await verifyDatabase(url)).toMatchObject(sound);
  });

  test('a repair keeps an app that retires meanwhile under the id of a forged row', async () => {
    await rig.call('app.submit', { id: 'third', tasks }, 'alice');
    await rig.sql(`INSERT INTO allot.archived_apps VALUES ('third', 'eve', 1, '', '{}')`);
    const retire = () => rig.call('app.kill', { id: 'third' }, 'alice').then(() => hasRetired('third'));
    await repair(url, { watch: meanwhile(2, retire) });
    expect((await rig.call('app.get', { id: 'third' })).app.user).toBe('alice');
    expect(await verifyDatabase(url)).toMatchObject(sound);
  });

  test('an id that was used again while its row was lost belongs to the later app', async () => {
    await rig.sql(`DELETE FROM allot.archived_apps WHERE id = 'first'`);
    await runApp('first', 'bob');
    await archived('first');
    await repair(url);
    expect((await rig.call('app.get', { id: 'first' })).app.user).toBe('bob');
    expect(await verifyDatabase(url)).toMatchObject(sound);
  });

  test('answers are right again after a repair, and never come from an index of another format', async () => {
    const ofAlice = async () => (await rig.call('audit.log', { user: 'alice' })).events;
    const [events, hide] = [await ofAlice(), `DELETE FROM allot.event_index WHERE key = 'user alice'`];
    await rig.sql(hide);
    expect(await ofAlice()).toEqual([]);
    await repair(url);
    expect(await ofAlice()).toEqual(events);
    await rig.sql(`${hide}; UPDATE allot.event_index_head SET format = 0`);
    expect(await ofAlice()).toEqual(events);
  });
});
