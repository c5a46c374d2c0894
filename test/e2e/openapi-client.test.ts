import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { issueToken, serveGateway } from '../support/gateway-rig';
import { ServiceRig } from '../support/service-rig';

const program = `
import createClient from 'openapi-fetch';
import type { paths } from './api.js';

const [baseUrl, token] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl, headers: { Authorization: 'Bearer ' + token } });
const me = await client.GET('/api/me');
const submitted = await client.POST('/api/app.submit', { body: { id: 'typed', tasks: [{ command: ['true'] }] } });
// @ts-expect-error A count is a number.
const wrong = await client.POST('/api/app.submit', { body: { tasks: [{ count: 'many' }] } });
// @ts-expect-error A reply has only its own fields.
void submitted.data?.queues;
console.log(JSON.stringify([me.data?.user, submitted.data?.app.id, wrong.response.status, wrong.error?.error.code]));
`;

const folder = mkdtempSync(join(tmpdir(), 'allot-openapi-'));
const node = (...args: string[]) =>
  promisify(execFile)(process.execPath, args, { cwd: folder }).catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
let rig: ServiceRig;
let base: string;

beforeAll(async () => {
  rig = await ServiceRig.start('all');
  ({ base } = await serveGateway(rig));
});
afterAll(async () => {
  rmSync(folder, { recursive: true });
  await rig.stop();
});

test("the document needs no token, and its server keeps a proxy's prefix", async () => {
  const { servers } = await (await fetch(`${base}/api/openapi.json`)).json();
  const server = new URL(servers[0].url, 'https://example.com/allot/api/openapi.json');
  expect(server.href).toBe('https://example.com/allot/');
});

test('a client that is generated from it passes the type check, and submits an app', async () => {
  symlinkSync(join(__dirname, '../../node_modules'), join(folder, 'node_modules'));
  writeFileSync(join(folder, 'package.json'), '{"type": "module"}');
  writeFileSync(join(folder, 'main.ts'), program);
  await node('node_modules/.bin/openapi-typescript', `${base}/api/openapi.json`, '-o', 'api.ts');
  const options = '--strict --skipLibCheck --module nodenext --target es2022 --types node';
  await node('node_modules/.bin/tsc', ...options.split(' '), 'main.ts');
  const { stdout } = await node('main.js', base, await issueToken(rig, 'ann'));
  expect(JSON.parse(stdout)).toEqual(['ann', 'typed', 400, 'invalid']);
  expect((await rig.call('app.list')).apps).toMatchObject([{ id: 'typed', user: 'ann' }]);
});
