// Certificates, keys and creds files, as editors on Windows save them.
import { X509Certificate, createPrivateKey } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Authenticator, nkeys } from 'nats';
import { readKeyFile } from '#os/key-file';
import { optionsOf } from '#runtime/nats/url';
import { listenerOf } from '../../services/cli/local-stack/listener';

const folder = mkdtempSync(join(tmpdir(), 'allot-keys-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name: string, content: string | Buffer) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const listen = '127.0.0.1';
let [cert, key] = ['', ''];
beforeAll(async () => {
  const { certFile, keyFile } = (await listenerOf(folder, { listen }))!;
  [cert, key] = [readFileSync(certFile, 'utf8'), readFileSync(keyFile, 'utf8')];
});

const user = nkeys.createUser();
const seed = Buffer.from(user.getSeed()).toString();
const creds = `-----BEGIN NATS USER JWT-----\na.b.c\n------END NATS USER JWT------\n\n-----BEGIN USER NKEY SEED-----\n${seed}\n------END USER NKEY SEED------\n`;

test.each<[string, (text: string) => string]>([
  ['a byte order mark and CRLF', (text) => `\uFEFF${text.replace(/\r?\n/g, '\r\n')}`],
  ['no last line end', (text) => text.trimEnd()],
  ['spaces around each line', (text) => text.replace(/.+/g, '  $& ')],
])('creds and PEM are read with %s', (_, change) => {
  const { authenticator } = optionsOf(`nats://localhost?creds=${saved('creds', change(creds))}`);
  expect((authenticator as Authenticator)('nonce')).toMatchObject({
    jwt: 'a.b.c',
    nkey: user.getPublicKey(),
  });
  const certificate = new X509Certificate(readKeyFile(saved('cert', change(cert))));
  expect(certificate.checkPrivateKey(createPrivateKey(readKeyFile(saved('key', change(key)))))).toBe(true);
});

test.each(['creds', 'ca'])('%s in UTF-16 is refused with that cause', (parameter) => {
  const file = saved('wide', Buffer.from(`\uFEFF${cert}`, 'utf16le'));
  expect(() => optionsOf(`nats://localhost?${parameter}=${file}`)).toThrow('UTF-16');
});

test('the private server is not handed a certificate that only Node can read', async () => {
  const given = (content: string | Buffer) =>
    listenerOf(folder, { listen, tlsCert: saved('cert', content), tlsKey: saved('key', key) });
  await expect(given(`Subject: allot\r\n${cert}`)).resolves.toMatchObject({ host: listen });
  await expect(given(`\uFEFF${cert}`)).rejects.toThrow(/--tls-cert.*byte order mark/);
  await expect(given(new X509Certificate(cert).raw)).rejects.toThrow(/--tls-cert.*DER/);
});
