import { X509Certificate, createPrivateKey } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join, resolve } from 'node:path';
import { Refusal, quote } from '#contracts/wire';
import { trustOf } from '#runtime/nats/url';
import { credentialsFolder } from './passwords';
import { writePrivateFile } from './private-file';

const lifetimeMs = 10 * 365 * 86_400_000;

/** The flags of `allot up` that open NATS to other machines. */
export interface ListenFlags {
  listen?: string;
  tlsCert?: string;
  tlsKey?: string;
  tlsCa?: string;
}

export interface Listener {
  host: string;
  port: number | undefined;
  certFile: string;
  keyFile: string;
  /** What clients check the server against. Undefined: the public authorities. */
  trust: string | undefined;
}

function addressOf(listen: string): Pick<Listener, 'host' | 'port'> {
  const [, name, inBrackets, port] = /^(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d+))?$/i.exec(listen) ?? [];
  const host = (name ?? inBrackets)?.toLowerCase();
  if (!host || /^[0.:]+$/.test(host) || (port && (Number(port) < 1 || Number(port) > 65_535))) {
    throw new Refusal(
      'invalid',
      `--listen: ${quote(listen)} must be the name or address by which other machines reach this one, such as 10.0.0.5 or head.example.org:17422.`,
    );
  }
  return { host, port: port ? Number(port) : undefined };
}

function read<Value>(flag: string, file: string, parse: (text: Buffer) => Value): Value {
  try {
    return parse(readFileSync(file));
  } catch (error) {
    throw new Refusal('invalid', `${flag}: cannot read ${file} as PEM (${(error as Error).message}).`);
  }
}

/** nats-server opens these files itself, and takes fewer forms than Node does. */
function checkPlainPem(bytes: Buffer): void {
  const text = bytes.toString('latin1');
  const start = text.indexOf('-----BEGIN ');
  if (start !== 0 && text[start - 1] !== '\n')
    throw new Error(
      'it is DER or UTF-16, or has a byte order mark or spaces before BEGIN; save it as plain text',
    );
}

function checkGiven(host: string, certFile: string, keyFile: string): void {
  read('--tls-cert', certFile, checkPlainPem);
  read('--tls-key', keyFile, checkPlainPem);
  const certificate = read('--tls-cert', certFile, (text) => new X509Certificate(text));
  if (!certificate.checkPrivateKey(read('--tls-key', keyFile, createPrivateKey)))
    throw new Refusal('invalid', `--tls-key: ${keyFile} is not the key of ${certFile}.`);
  if (!(isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host))) {
    const names = certificate.subjectAltName ?? certificate.subject;
    throw new Refusal('invalid', `--tls-cert: ${certFile} is for ${names}, and --listen says ${host}.`);
  }
}

/** Made once for each address, and kept: every URL that has been issued holds it. */
async function ownCertificate(home: string, host: string): Promise<Omit<Listener, 'host' | 'port'>> {
  const stem = join(credentialsFolder(home), `tls-${host.replaceAll(':', '-')}`);
  const [certFile, keyFile] = [`${stem}.crt`, `${stem}.key`];
  if (!existsSync(certFile)) {
    const { generate } = await import('selfsigned');
    const made = await generate([{ name: 'commonName', value: 'allot' }], {
      keyType: 'ec',
      algorithm: 'sha256',
      // Another machine's clock may be behind.
      notBeforeDate: new Date(Date.now() - 86_400_000),
      notAfterDate: new Date(Date.now() + lifetimeMs),
      extensions: [
        { name: 'subjectAltName', altNames: [isIP(host) ? { type: 7, ip: host } : { type: 2, value: host }] },
      ],
    });
    writePrivateFile(keyFile, made.private);
    writePrivateFile(certFile, made.cert);
  }
  return { certFile, keyFile, trust: trustOf(readFileSync(certFile)) };
}

/** Undefined for loopback without TLS. There is no way to listen elsewhere without it. */
export async function listenerOf(home: string, flags: ListenFlags): Promise<Listener | undefined> {
  const { listen, tlsCert, tlsKey, tlsCa } = flags;
  const isGiven = (tlsCert ?? tlsKey ?? tlsCa) !== undefined;
  if (listen !== undefined && !isGiven) {
    const address = addressOf(listen);
    return { ...address, ...(await ownCertificate(home, address.host)) };
  }
  if (!isGiven) return undefined;
  if (listen === undefined || !tlsCert || !tlsKey)
    throw new Refusal(
      'invalid',
      'A certificate of your own needs all of --listen, --tls-cert and --tls-key.',
    );
  const [address, certFile, keyFile] = [addressOf(listen), resolve(tlsCert), resolve(tlsKey)];
  checkGiven(address.host, certFile, keyFile);
  return { ...address, certFile, keyFile, trust: tlsCa && read('--tls-ca', tlsCa, trustOf) };
}
