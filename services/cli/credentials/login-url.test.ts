import { resolve } from 'node:path';
import { loginUrlIn } from './login-url';

const url = 'tls://user~ann:secret@host:4222?trust=abc,other:4222';

test.each([
  url,
  `\ufeff${url}\r\n`,
  `export ALLOT_NATS_URL='${url}'\n# Token: 1`,
  JSON.stringify({ natsUrl: url }),
  `‘${url}’`,
])('the URL is found in %j', (text) => expect(loginUrlIn(text)).toBe(url));

test('files get absolute paths', () => {
  const { searchParams } = new URL(loginUrlIn('tls://host?ca=my%20ca.pem&creds=/etc/a.creds'));
  expect([...searchParams.values()]).toEqual([resolve('my ca.pem'), '/etc/a.creds']);
});

test.each([
  ['secret', /starts with nats:/],
  ['nats://user~ann:secret', /cut short/],
  ['nats://node~n1:secret@host', /of a node/],
  [`${url}\nnats://user~bob:secret@host`, /several/],
])('%j is refused, and not quoted', (text, cause) => {
  expect(() => loginUrlIn(text)).toThrow(cause);
  expect(() => loginUrlIn(text)).not.toThrow(/secret/);
});
