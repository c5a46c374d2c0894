import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { calls } from '#contracts';
import { subjects } from '#contracts/wire';
import { printAsyncApi } from '../../scripts/asyncapi/document';
import { departures, document, documentText } from '../support/api-document';

const root = join(__dirname, '../..');
const addresses = Object.values<any>(document.channels).flatMap(({ address }) => address ?? []);

test('schema/asyncapi.json is what "npm run asyncapi" writes', () => {
  expect(documentText).toBe(printAsyncApi(root));
});

test("it is valid by AsyncAPI's own schema", () => {
  const file = require.resolve(`@asyncapi/specs/schemas/${document.asyncapi}-without-$id.json`);
  const ajv = new Ajv({
    strict: false,
    validateFormats: false,
    inlineRefs: false,
    code: { optimize: false },
  });
  const validate = ajv.compile(JSON.parse(readFileSync(file, 'utf8')));
  validate(document);
  expect(validate.errors).toBeNull();
  expect(validate({ ...document, operations: { wrong: { action: 'publish' } } })).toBe(false);
});

test('every reference resolves', () => {
  const paths = [...documentText.matchAll(/"\$ref": "(.*)"/g)].map(([, path]) => path!);
  const follow = (path: string) => path.split('/').reduce<any>((at, key) => at?.[key], { '#': document });
  expect(paths).toContain('#/components/schemas/AppView');
  expect(paths.filter((path) => follow(path) === undefined)).toEqual([]);
});

test('every call has its subject, a reply and a refusal', () => {
  for (const call of Object.keys(calls)) {
    expect(document.channels[call].address).toBe(subjects.call(call, '{user}'));
    expect(document.operations[call].reply.messages).toHaveLength(2);
  }
});

test('every subject that the source spells has a channel, with its parameters', () => {
  const spelt = ['libs', 'services']
    .flatMap((top) =>
      readdirSync(join(root, top), { recursive: true }).map((file) => `${top}/${String(file)}`),
    )
    .filter((file) => file.endsWith('.ts') && !file.endsWith('.test.ts'))
    .flatMap((file) => readFileSync(join(root, file), 'utf8').match(/allot\.v1\.[\w.-]+/g) ?? []);
  expect(spelt).toContain(subjects.credentialsChanged);
  expect(spelt.filter((start) => !addresses.some((address) => address.startsWith(start)))).toEqual([]);
  for (const { address, parameters = {} } of Object.values<any>(document.channels))
    expect(Object.keys(parameters)).toEqual(address?.match(/(?<=\{)\w+/g) ?? []);
});

test('the payloads tell right from wrong', () => {
  const submit = (body: object) => departures('app.submit', 'app.submit', body);
  expect(submit({ tasks: [{ count: 2, resources: { memory: '8Gi' }, maxRuntime: '2h' }] })).toEqual([]);
  expect(submit({ tasks: [{ count: -1 }] })).toEqual(['/tasks/0/count must be >= 0']);
  expect(submit({ task: [] })).toEqual([' must NOT have additional properties']);

  const why = (code: string) =>
    departures('inbox', 'app.why.reply', { ok: true, seq: 1, reasons: [{ code, task: 't', message: '' }] });
  expect(why('no-room')).toEqual([]);
  expect(why('bad-luck')).toEqual(['/reasons/0/code must be equal to one of the allowed values']);

  const stamp = { seq: 2, at: '', writer: 'scheduler' };
  const heard = (channel: string, event: object) => departures(channel, channel, { ...stamp, ...event });
  const ended = { type: 'app.ended', app: 'a', state: 'killed', by: 'ann', user: 'ann' };
  expect(heard('owner-event', ended)).toEqual([]);
  expect(heard('owner-event', { ...ended, state: 'asleep' })).not.toEqual([]);
  expect(heard('cluster-event', ended)).not.toEqual([]);
  expect(heard('cluster-event', { type: 'queue.created', queue: 'root.a', leaf: true })).toEqual([]);
  expect(heard('cluster-event', { type: 'config.applied', version: 2, shortened: true })).toEqual([]);

  const head = { seq: 2, lastSeq: 2, at: '', writer: 'scheduler', previousHash: '', hash: '' };
  const commit = (event: object) => departures('events', 'events', { ...head, events: [event] });
  expect(commit({ type: 'app.ended', app: 'a', state: 'killed', by: 'ann' })).toEqual([]);
  expect(commit({ type: 'app.ended', app: 'a', state: 'killed' })).not.toEqual([]);
});
