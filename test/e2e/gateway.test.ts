import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hashSync } from 'bcryptjs';
import { Client } from 'pg';
import { parse } from 'yaml';
import { hashOfToken, newSecret } from '#client/home/token';
import { limits } from '#contracts/wire';
import { AllotProcess, until } from '../support/allot-process';
import { freshDatabase, freshNats } from '../support/servers';
import { ServiceRig } from '../support/service-rig';

const admin = newSecret();
let rig: ServiceRig;
let nats: Awaited<ReturnType<typeof freshNats>>;
let first: AllotProcess;
let base: string;
let ann: string;

function serve(args: string[], variables: object = {}): AllotProcess {
  const copy = new AllotProcess(['serve', ...args], { ...rig.variables, ALLOT_TOKEN: admin, ...variables });
  rig.processes.push(copy);
  return copy;
}

async function addressOf(copy: AllotProcess, message: string): Promise<string> {
  await copy.until(() => copy.logged(message).length > 0);
  return `http://127.0.0.1:${copy.logged(message)[0].address.port}`;
}

async function issue(kind: string, name: string): Promise<string> {
  const token = newSecret();
  const hashes = { tokenHash: hashOfToken(token), passwordHash: hashSync(token, 4) };
  await rig.call('credential.issue', { kind, name, ...hashes });
  return token;
}

const bearer = (token?: string): Record<string, string> =>
  token ? { authorization: `Bearer ${token}` } : {};
const get = (path: string, token?: string) => fetch(base + path, { headers: bearer(token) });

async function post(call: string, token: string | undefined, body: unknown = {}, headers = {}): Promise<any> {
  const response = await fetch(`${base}/api/${call}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...bearer(token), ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
  return { status: response.status, ...((await response.json()) as object) };
}

const refused = (status: number, words: string) => ({
  status,
  ok: false,
  error: { message: expect.stringContaining(words) },
});

beforeAll(async () => {
  nats = await freshNats();
  rig = await ServiceRig.on({ natsUrl: nats.url, databaseUrl: await freshDatabase() });
  first = serve(['all']);
  base = await addressOf(first, 'Serving HTTP');
  for (const call of ['cluster.get', 'config.get', 'node.remove', 'audit.log'])
    await rig.callUntilAnswered(call);
  ann = await issue('user', 'ann');
});
afterAll(() => rig.stop().finally(() => nats.stop()));

describe('tokens', () => {
  test.each(['/api/me', '/metrics'])('%s wants a live one, in the header', async (path) => {
    const bare = await get(path);
    expect([bare.status, bare.headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
    expect((await get(path, newSecret())).status).toBe(401);
    expect((await get(`${path}?token=${admin}&access_token=${admin}`)).status).toBe(401);
    expect((await fetch(base + path, { headers: { cookie: `token=${admin}` } })).status).toBe(401);
  });

  test('a revoked one stops at once', async () => {
    const token = await issue('user', 'bob');
    expect(await (await get('/api/me', token)).json()).toMatchObject({ ok: true, user: 'bob' });
    await rig.call('credential.revoke', { kind: 'user', name: 'bob' });
    expect(await post('app.list', token)).toMatchObject(refused(401, 'revoked'));
  });

  test("a node's or an auditor's does not act as the user of that name", async () => {
    await post('app.submit', ann, { id: 'anns', open: true });
    expect(await post('app.list', await issue('node', 'ann'))).toMatchObject({ status: 401 });
    const auditor = await issue('auditor', 'ann');
    for (const call of ['app.kill', 'app.submit', 'container.logs'])
      expect(await post(call, auditor, { id: 'anns' })).toMatchObject(refused(403, 'only reads'));
    for (const call of ['audit.log', 'queue.list', 'event.read'])
      expect(await post(call, auditor)).toMatchObject({ ok: true });
    await rig.call('credential.revoke', { kind: 'auditor', name: 'ann' });
  });
});

describe('/api', () => {
  test("a call speaks as the token's user, and a refusal has its status", async () => {
    const app = { id: 'mine', open: true };
    expect(await post('app.submit', ann, app)).toMatchObject({ status: 200, app: { user: 'ann' } });
    expect(await post('app.submit', admin, app)).toMatchObject({ status: 409 });
    expect(await post('node.remove', ann, { id: 'n1' })).toMatchObject(refused(403, '"ann"'));
    expect(await post('app.get', ann, { id: 'none' })).toMatchObject({ status: 404 });
    expect(await post('app.get', ann, { di: 'mine' })).toMatchObject({ status: 400 });
  });

  test.each(['node.remove.admin', 'constructor', 'app.list%20x', '%3E'])('%s is no call', async (call) => {
    expect(await post(call, ann)).toMatchObject(refused(404, 'no call'));
  });

  test('a GET of a call is told to use POST', async () => {
    const response = await get('/api/app.list', ann);
    expect({ status: response.status, ...((await response.json()) as object) }).toMatchObject(
      refused(404, 'POST'),
    );
  });

  test.each([
    ['{"id":', 400, 'not JSON'],
    ['[]', 400, 'JSON object'],
    ['null', 400, 'JSON object'],
    ['{"limit": 1e999}', 400, 'too large for a number'],
    [`{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`, 400, 'nested'],
    [`"${'x'.repeat(limits.requestBytes)}"`, 413, `${limits.requestBytes} bytes`],
  ])('bad body %# is refused, but only after the token', async (body, status, words) => {
    expect(await post('app.list', ann, body)).toMatchObject(refused(status, words));
    expect(await post('app.list', undefined, body)).toMatchObject({ status: 401 });
  });

  test('a configuration may be larger than other bodies', async () => {
    const files = [{ name: 'allot.yaml', text: `maxPriority: 5\n#${'x'.repeat(limits.requestBytes)}` }];
    expect(await post('config.apply', admin, { files, dryRun: true })).toMatchObject({ ok: true });
  });
});

describe('browsers', () => {
  test('another site can neither send a call nor read a reply', async () => {
    const origin = 'http://elsewhere.invalid';
    const asking = { origin, 'access-control-request-method': 'POST' };
    const preflight = await fetch(`${base}/api/app.kill`, { method: 'OPTIONS', headers: asking });
    const reply = await fetch(`${base}/api/me`, { headers: { origin, ...bearer(ann) } });
    for (const { headers } of [preflight, reply])
      expect([...headers.keys()].filter((name) => /^access-control|cookie/.test(name))).toEqual([]);
    // What a form can send.
    const asText = await post('app.kill', ann, { id: 'mine' }, { 'content-type': 'text/plain' });
    expect(asText).toMatchObject(refused(400, 'Content-Type'));
  });

  test.each(['/api/me', '/%3Cscript%3E', '/api/%ff'])('%s is not run, framed or cached', async (path) => {
    expect(Object.fromEntries((await get(path, ann)).headers)).toMatchObject({
      'content-type': expect.stringContaining('application/json'),
      'content-security-policy': expect.stringContaining("script-src 'self';"),
      'x-content-type-options': 'nosniff',
      'x-frame-options': 'SAMEORIGIN',
      'referrer-policy': 'no-referrer',
    });
    if (path === '/api/me') expect((await get(path, ann)).headers.get('cache-control')).toBe('no-store');
  });
});

describe('/metrics', () => {
  let text: string;
  const namesIn = (source: string) => new Set(source.match(/\ballot_\w+/g));
  const file = (path: string) => readFileSync(join(__dirname, '../..', path), 'utf8');

  beforeAll(async () => {
    await rig.configure('queues: { default: { capacity: 25% }, b: { capacity: 75% } }');
    await rig.heartbeat('n1');
    await rig.call('app.submit', {
      id: 'big',
      queue: 'b',
      tasks: [{ count: 3, resources: { memory: 3072 } }],
    });
    await rig.containersOf('big');
    text = await (await get('/metrics', admin)).text();
  });

  test('it has the metrics of queues and processes', () => {
    expect(text.split('\n')).toEqual(
      expect.arrayContaining([
        'allot_queue_guaranteed{queue="root.b",partition="",resource="memory"} 6144',
        'allot_queue_used{queue="root.b",partition="",resource="memory"} 6144',
        'allot_queue_used{queue="root.default",partition="",resource="memory"} 0',
        'allot_queue_pending{queue="root.b",partition="",resource="memory"} 3072',
        'allot_queue_started_apps_total{queue="root.b"} 1',
        'allot_nodes{state="running"} 1',
        'allot_service_seats{service="audit"} 1',
        'allot_service_standbys{service="scheduler"} 0',
        '# TYPE allot_commit_duration_seconds histogram',
      ]),
    );
    expect(text).toMatch(new RegExp(`^allot_follower_lag_events{process=".+:${first.pid}",.+} 0$`, 'm'));
    expect(text).toMatch(/^allot_commit_duration_seconds_count{.+} [1-9]/m);
  });

  test('it has the metrics of agents, the gateway and the audit service, and no label that a caller chose', async () => {
    await get('/made-up/path', ann);
    const now = await (await get('/metrics', admin)).text();
    expect(now).toContain('allot_agents{state="running"} 0');
    expect(now).toMatch(/^allot_gateway_requests_total{route="other",status="404",.+} [1-9]/m);
    expect(now).not.toContain('made-up');
    expect(now).toMatch(/^allot_gateway_open_requests{.+} 1$/m);
    expect(now.match(/^allot_process_cpu_seconds_total/gm)).toHaveLength(1);
    await until(async () =>
      /^allot_audit_index_lag_events{.+} 0$/m.test(await (await get('/metrics', admin)).text()),
    );
  });

  test('a user gets nothing about the processes', async () => {
    const own = await (await get('/metrics', ann)).text();
    expect(own).toContain('allot_queue_started_apps_total{queue="root.b"} 1');
    expect(own).not.toMatch(/process|service/);
  });

  test('the example alerts name only what is served, and the manual names all of it', () => {
    const rules = parse(file('examples/prometheus-alerts.yml')).groups.flatMap(({ rules }: any) => rules);
    const named = [...namesIn(rules.map(({ expr }: any) => expr).join())];
    expect(named).toContain('allot_follower_lag_events');
    expect([...namesIn(text.replace(/^#.*/gm, ''))]).toEqual(expect.arrayContaining(named));
    const families = namesIn(text.match(/^# TYPE .*/gm)!.join());
    expect([...namesIn(file('docs/guides/monitoring.md'))]).toEqual(expect.arrayContaining([...families]));
  });
});

// Last, since these end the first copy and then NATS.
describe('a second copy, whose port is taken', () => {
  let second: AllotProcess;
  let health: string;
  const check = async (url: string): Promise<any> => {
    const response = await fetch(url);
    return { status: response.status, ...((await response.json()) as object) };
  };

  test('is ready as a standby, and shows in the metrics', async () => {
    second = serve(['all', '--health', '127.0.0.1:0'], { ALLOT_HTTP_URL: base });
    health = await addressOf(second, 'Serving health checks');
    await second.until(() => second.logged('Cannot serve HTTP yet').length > 0);
    await until(async () => (await check(`${health}/readyz`)).status === 200);
    await until(async () => (await check(`${base}/readyz`)).status === 200);
    expect((await fetch(`${health}/metrics`)).status).toBe(404);
    const standby = 'allot_service_standbys{service="scheduler"} 1';
    await until(async () => (await (await get('/metrics', admin)).text()).includes(standby));
    const other = new RegExp(
      `^allot_gateway_open_requests{process=".+:${second.pid}",services="gateway"} 0$`,
      'm',
    );
    await until(async () => other.test(await (await get('/metrics', admin)).text()));
  });

  test('takes over the services and the port; every line of the log is JSON, with no token', async () => {
    expect(await first.end()).toBe(0);
    expect(await rig.callUntilAnswered('app.get', { id: 'mine' })).toMatchObject({ ok: true });
    expect(await addressOf(second, 'Serving HTTP')).toBe(base);
    expect(await post('app.get', ann, { id: 'mine' })).toMatchObject({ status: 200 });
    expect(first.stderr).toBe('');
    for (const line of first.stdout.trimEnd().split('\n')) {
      expect(JSON.parse(line)).toMatchObject({ name: 'all', pid: first.pid, msg: expect.any(String) });
      expect(line).not.toMatch(new RegExp(`${admin}|${ann}`));
    }
  });

  test('is not ready while Postgres turns it away', async () => {
    const name = new URL(rig.variables.ALLOT_DATABASE_URL).pathname.slice(1);
    const server = new Client(new URL('postgres', rig.variables.ALLOT_DATABASE_URL).href);
    await server.connect();
    try {
      await server.query(`ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
      await server.query('SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1', [name]);
      const { problems } = await until(async () => {
        const answer = await check(`${health}/readyz`);
        return answer.status === 503 && answer;
      });
      expect(problems).toContain('The log in Postgres cannot be reached.');
      await server.query(`ALTER DATABASE ${name} ALLOW_CONNECTIONS true`);
      await until(async () => (await check(`${health}/readyz`)).ok);
    } finally {
      await server.end();
    }
  });

  test('is alive but not ready without NATS', async () => {
    await nats.stop();
    for (const url of [base, health]) {
      expect(await check(`${url}/readyz`)).toEqual({
        status: 503,
        ok: false,
        problems: expect.arrayContaining(['NATS does not answer.']),
      });
      expect(await check(`${url}/healthz`)).toEqual({ status: 200, ok: true });
    }
  });
});
