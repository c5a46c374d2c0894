// Alters the definitions and the payloads of a database that holds the release's frozen backup.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { Client } from 'pg';
import { repair } from '#audit/verify/repair';
import { eventsQuery, tables } from '#audit/verify/schema/definitions';
import { checkSchema, repairSchema } from '#audit/verify/schema/schema-check';
import { verifyDatabase } from '#audit/verify/verify-database';
import { insertDurableRows } from '#runtime/postgres/durable-tables';
import { DatabaseRig } from '../support/database-rig';

const backup = readFileSync(join(__dirname, '../formats/backup-1.jsonl'), 'utf8').trim().split('\n');
const rows = backup.slice(1, -1).map((line) => JSON.parse(line));
let rig: DatabaseRig;
let auditor: URL;

async function restored() {
  rig = await DatabaseRig.migrated();
  await insertDurableRows(rig.url, Readable.from(rows));
  auditor = new URL(rig.url);
  [auditor.username, auditor.password] = [`auditor_${auditor.pathname.slice(1)}`, 'PASSWORD'];
  await rig.sql(`
    CREATE ROLE ${auditor.username} LOGIN PASSWORD 'PASSWORD';
    GRANT USAGE ON SCHEMA allot TO ${auditor.username};
    GRANT SELECT ON allot.commits, allot.events, allot.log_format TO ${auditor.username}`);
}
const failureFor = async (url: string) => {
  const result = await verifyDatabase(url);
  return result.ok ? 'passes' : result.error.message;
};
const payloadsFor = async (url: string, at?: number) =>
  (await verifyDatabase(url, { at })).stored?.find(({ table }) => table === 'payloads');
const nothing = `RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'`;
const query = eventsQuery.replace(';', '');

describe('the definitions', () => {
  beforeAll(restored);

  test('every table of the migrations is checked', async () => {
    const made = await rig.sql(`SELECT tablename FROM pg_tables WHERE schemaname = 'allot'`);
    expect(made.map(({ tablename }) => tablename).sort()).toEqual([...tables, 'migrations'].sort());
  });

  test.each([
    ['allot.events differs', `CREATE OR REPLACE VIEW allot.events AS ${query} WHERE c.writer <> 'scheduler'`],
    [
      'allot.events differs',
      `CREATE OR REPLACE VIEW allot.events AS ${query.replace('e.data\n', 'e.data, 1 AS x\n')}`,
    ],
    [
      'allot.events differs',
      `CREATE FUNCTION public.jsonb_array_elements(jsonb) RETURNS SETOF jsonb LANGUAGE sql AS 'SELECT $1';
      CREATE OR REPLACE VIEW allot.events AS ${query.replace('jsonb_array', 'public.jsonb_array')}`,
    ],
    [
      'allot.events_between differs',
      `CREATE OR REPLACE FUNCTION allot.events_between(from_seq bigint, to_seq bigint)
      RETURNS SETOF allot.events LANGUAGE sql STABLE AS 'SELECT * FROM allot.events LIMIT 1'`,
    ],
    [
      'allot.events_between differs',
      'ALTER FUNCTION allot.events_between SET search_path = public, pg_catalog',
    ],
    ['allot.events_between differs', 'ALTER FUNCTION allot.events_between SECURITY DEFINER'],
    [
      'overload for (integer, integer)',
      `CREATE FUNCTION allot.events_between(int, int) RETURNS int LANGUAGE sql AS 'SELECT 1'`,
    ],
    ['allot.refuse_change differs', `CREATE OR REPLACE FUNCTION allot.refuse_change() ${nothing}`],
    ['allot.refuse_change is missing', 'DROP FUNCTION allot.refuse_change CASCADE'],
    [
      'append_only that differs',
      `CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON allot.commits
      FOR EACH STATEMENT WHEN (false) EXECUTE FUNCTION allot.refuse_change()`,
    ],
    [
      'allot.payloads has the added trigger swap',
      `CREATE FUNCTION swap() ${nothing};
      CREATE TRIGGER swap BEFORE INSERT ON allot.payloads FOR EACH ROW EXECUTE FUNCTION swap()`,
    ],
    [
      'allot.commits has row-level security',
      `ALTER TABLE allot.commits ENABLE ROW LEVEL SECURITY;
      CREATE POLICY early ON allot.commits USING (first_seq = 1)`,
    ],
    [
      'allot.event_index has the added rule',
      'CREATE RULE mute AS ON INSERT TO allot.event_index DO INSTEAD NOTHING',
    ],
    ['allot.commits has the child table public.more', 'CREATE TABLE public.more () INHERITS (allot.commits)'],
    [
      'allot.commits has the parent table',
      'CREATE TABLE above (hash text); ALTER TABLE allot.commits INHERIT above',
    ],
    ['allot.log_format holds 1', 'UPDATE allot.log_format SET format = 1'],
    ['allot.log_format holds nothing', 'DELETE FROM allot.log_format'],
  ])('a read-only role finds "%s", and repair puts it right', async (words, change) => {
    await rig.sql(change);
    expect(await failureFor(auditor.href)).toContain(words);
    expect((await repair(rig.url)).definitions!.join()).toContain(words);
    expect(await failureFor(auditor.href)).toBe('passes');
    await expect(rig.sql('DELETE FROM allot.commits')).rejects.toThrow('append-only');
    const [between] =
      await rig.sql(`SELECT count(*)::int, has_table_privilege('${auditor.username}', 'allot.events', 'SELECT') AS may
      FROM allot.events_between(2, 4)`);
    expect(between).toEqual({ count: 3, may: true });
  });

  test.each(['DISABLE', 'ENABLE REPLICA'])(
    'after %s TRIGGER, verify warns and repair enables it',
    async (how) => {
      await rig.sql(`ALTER TABLE allot.commits ${how} TRIGGER append_only`);
      const { ok, stored } = await verifyDatabase(auditor.href);
      expect([ok, stored!.at(-1)]).toMatchObject([true, { note: expect.stringContaining('is disabled') }]);
      await repair(rig.url);
      await expect(rig.sql('DELETE FROM allot.commits')).rejects.toThrow('append-only');
    },
  );

  test('a repair waits for a writer without holding up the next', async () => {
    await rig.sql('ALTER TABLE allot.commits DISABLE TRIGGER append_only');
    const writer = new Client(rig.url);
    await writer.connect();
    await writer.query('BEGIN; LOCK allot.commits IN ROW EXCLUSIVE MODE');
    const repairing = repairSchema(rig.url);
    while (
      (await rig.sql(`SELECT FROM pg_locks WHERE relation = 'allot.commits'::regclass AND NOT granted`))
        .length === 0
    );
    await rig.sql('BEGIN; LOCK allot.commits IN ROW EXCLUSIVE MODE; COMMIT');
    await writer.end();
    expect(await repairing).toMatchObject({ repaired: [{ object: 'allot.commits' }], left: [] });
  });

  test('a table in the place of the view gives way to it', async () => {
    await rig.sql('DROP VIEW allot.events CASCADE; CREATE TABLE allot.events (seq bigint)');
    expect(await failureFor(auditor.href)).toContain('allot.events has been replaced by a table');
    expect((await repairSchema(rig.url)).left).toEqual([]);
  });

  test('what admins add raises no alarm', async () => {
    await rig.sql(`
      CREATE INDEX ON allot.commits (writer);
      CREATE VIEW allot.kills AS SELECT * FROM allot.events WHERE type = 'app.ended';
      CREATE TABLE allot.notes (seq bigint REFERENCES allot.commits);
      COMMENT ON VIEW allot.events IS 'For auditors';
      ALTER TABLE allot.commits SET (autovacuum_enabled = off), ENABLE ALWAYS TRIGGER append_only;
      ALTER ROLE ${auditor.username} SET search_path = allot, public;
      ALTER ROLE ${auditor.username} SET quote_all_identifiers = on;
      ALTER ROLE ${auditor.username} SET default_transaction_read_only = on`);
    expect(await checkSchema(auditor.href)).toEqual({ alterations: [], formatChecked: true });
  });

  test('a search path that replaces built-in functions is found', async () => {
    await rig.sql(`
      CREATE OR REPLACE FUNCTION public.jsonb_array_elements(jsonb) RETURNS SETOF jsonb LANGUAGE sql AS 'SELECT $1';
      ALTER ROLE ${auditor.username} SET search_path = public, pg_catalog`);
    expect(await failureFor(auditor.href)).toContain('puts the schema public before pg_catalog');
    await rig.sql(`ALTER ROLE ${auditor.username} RESET search_path`);
  });

  test('a view in the place of a table is found, and repair says what to do', async () => {
    await rig.sql(
      `ALTER TABLE allot.payloads RENAME TO hidden; CREATE VIEW allot.payloads AS TABLE allot.hidden`,
    );
    expect(await failureFor(auditor.href)).toContain('allot.payloads has been replaced by a view');
    await expect(repair(rig.url)).rejects.toThrow('Put the original table back');
  });
});

describe('the payloads', () => {
  beforeAll(async () => {
    await restored();
    await rig.sql(
      'CREATE TABLE public.payloads AS TABLE allot.payloads; CREATE TABLE public.secret AS TABLE allot.secret',
    );
  });
  afterEach(() =>
    rig.sql(`TRUNCATE allot.payloads, allot.secret;
      INSERT INTO allot.payloads TABLE public.payloads; INSERT INTO allot.secret TABLE public.secret`),
  );

  test("the release's match, also at an earlier position, and an ended app's may be gone", async () => {
    expect(await payloadsFor(rig.url)).toEqual({ table: 'payloads', status: 'checked', rows: 2 });
    expect(await payloadsFor(rig.url, 1)).toMatchObject({ status: 'checked' });
    await rig.sql(`DELETE FROM allot.payloads WHERE app = 'retired'`);
    expect(await payloadsFor(rig.url)).toMatchObject({ status: 'checked', rows: 1 });
  });

  const running = 'allot.payloads, the payload "Z282V8WlLamxJkUxa55EWQ" of app "running"';
  const ofRunning = `WHERE app = 'running'`;
  test.each([
    [
      `${running} does not match its hash.`,
      `UPDATE allot.payloads SET body = replace(body, 'print', 'forged')`,
    ],
    [`${running} does not match its hash.`, `UPDATE allot.payloads SET body = 'forged' || body ${ofRunning}`],
    [`${running} has been moved to app "retired"`, `UPDATE allot.payloads SET app = 'retired'`],
    [`${running} is missing`, `DELETE FROM allot.payloads ${ofRunning}`],
    [
      '"new" of app "running" does not match',
      `INSERT INTO allot.payloads VALUES ('new', 'running', '"forged"')`,
    ],
    ['allot.secret may have been replaced', `UPDATE allot.secret SET secret = 'other'`],
    ['allot.secret, the key is missing', 'DELETE FROM allot.secret'],
  ])('verify says: %s', async (words, change) => {
    await rig.sql(change);
    const result = JSON.stringify([await verifyDatabase(rig.url), await repair(rig.url)]);
    expect(await failureFor(rig.url)).toContain(words);
    expect(result).not.toMatch(/forged|private-value|allot audit repair/);
    expect(result.match(/"lasting":true/g)).toHaveLength(2);
  });

  test('a role is told what it may not read, and without the key still finds a row that the log lacks', async () => {
    expect(await payloadsFor(auditor.href)).toMatchObject({ status: 'unreadable' });
    await rig.sql(`GRANT SELECT ON allot.payloads TO ${auditor.username}`);
    expect(await payloadsFor(auditor.href)).toMatchObject({ note: expect.stringContaining('allot.secret') });
    await rig.sql(`INSERT INTO allot.payloads VALUES ('new', 'running', '{}')`);
    expect(await failureFor(auditor.href)).toContain('the payload "new" is unknown to the log');
  });
});
