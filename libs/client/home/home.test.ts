import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { redact } from '#runtime/nats/redact';
import { connectionFile, requireDatabaseUrl, requireNatsUrl, tokenFromEnvironment } from './connection';

describe('finding the cluster', () => {
  let home: string;
  beforeEach(() => {
    home = mkdtempSync(join(tmpdir(), 'allot-test-'));
    jest.replaceProperty(process, 'env', { ALLOT_HOME: home });
  });
  afterEach(() => {
    jest.restoreAllMocks();
    rmSync(home, { recursive: true });
  });

  test('each variable wins over connection.json on its own', () => {
    writeFileSync(
      connectionFile(),
      JSON.stringify({ natsUrl: 'nats://saved', databaseUrl: 'postgres://saved' }),
    );
    process.env.ALLOT_NATS_URL = 'nats://named';
    process.env.ALLOT_DATABASE_URL = '';
    expect([requireNatsUrl(), requireDatabaseUrl()]).toEqual(['nats://named', 'postgres://saved']);
  });

  test('connection.json and an environment file may come from Windows', () => {
    writeFileSync(connectionFile(), '\uFEFF{"natsUrl": "nats://saved"}\r\n');
    const token = 'a'.repeat(32);
    Object.assign(process.env, {
      ALLOT_NATS_URL: '\r',
      ALLOT_DATABASE_URL: 'postgres://named/allot\r',
      ALLOT_TOKEN: `${token}\r`,
    });
    expect([requireNatsUrl(), requireDatabaseUrl(), tokenFromEnvironment()]).toEqual([
      'nats://saved',
      'postgres://named/allot',
      token,
    ]);
  });

  test('without a cluster, the error says what to do', () => {
    expect(requireNatsUrl).toThrow(/allot up.*ALLOT_NATS_URL/);
    expect(requireDatabaseUrl).toThrow(/allot up.*ALLOT_DATABASE_URL/);
    process.env.ALLOT_NATS_URL = 'nats://named';
    expect(requireDatabaseUrl).toThrow(/needs the database.*ALLOT_DATABASE_URL/);
  });

  test('a damaged file is named but not quoted, and is not read when a variable answers', () => {
    writeFileSync(connectionFile(), 'secret');
    expect(requireNatsUrl).toThrow(/connection.json is damaged/);
    expect(requireNatsUrl).not.toThrow(/secret/);
    process.env.ALLOT_NATS_URL = 'nats://named';
    expect(requireNatsUrl()).toBe('nats://named');
  });
});

test.each([
  ['postgres://allot:secret@db:5432/allot', 'postgres://allot:***@db:5432/allot'],
  ['postgres://allot:s@e/c,r#t@db/allot', 'postgres://allot:***@db/allot'],
  ['postgres://db/allot?password=secret&sslmode=require', 'postgres://db/allot?password=***&sslmode=require'],
  ['nats://token@host:4222', 'nats://***@host:4222'],
  ['nats://a:secret@one,nats://a:secret@two', 'nats://a:***@one,nats://a:***@two'],
  ['admin:secret@host', 'admin:***@host'],
  ['nats://host:4222', 'nats://host:4222'],
])('%s is shown as %s', (url, shown) => {
  expect(redact(url)).toBe(shown);
});
