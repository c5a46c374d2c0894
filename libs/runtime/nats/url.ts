import { X509Certificate } from 'node:crypto';
import { statSync } from 'node:fs';
import { type PeerCertificate, checkServerIdentity } from 'node:tls';
import { type ConnectionOptions, type TlsOptions, credsAuthenticator } from 'nats';
import { type Holder, holderOf, inboxPrefixOf, quote, withLogin } from '#contracts/wire';
import { readKeyFile } from '#os/key-file';

/** All but `trust`, which is a certificate itself, name files. */
const parameters = ['ca', 'trust', 'cert', 'key', 'creds'];

/** The first carries the credentials and the parameters of all. */
function serversOf(url: string): [URL, ...URL[]] {
  return url
    .split(',')
    .map((server) => new URL(server.includes('://') ? server.trim() : `nats://${server.trim()}`)) as [URL];
}

/** Undefined unless Allot issued the URL. */
export function holderOfUrl(url: string): Holder | undefined {
  return holderOf(decodeURIComponent(serversOf(url)[0].username));
}

/** The files that a URL names and that must stay secret. */
export function secretFilesOf(url: string): string[] {
  return ['key', 'creds'].flatMap((name) => serversOf(url)[0].searchParams.get(name) ?? []);
}

/** The same servers without a secret. What names a file is left out: it is this machine's, or its user's. */
export function publicUrlOf(url: string): string {
  const [first, ...others] = serversOf(url);
  const trust = first.searchParams.get('trust');
  const head = `${first.protocol}//${first.host}`;
  return [trust ? `${head}?trust=${trust}` : head, ...others.map(({ host }) => host)].join(',');
}

/** The same servers for another login. */
export function urlFor(url: string, login: string, password: string): string {
  return withLogin(publicUrlOf(url), login, password);
}

/** A certificate as the value of `trust`, so that a URL is all that another machine needs. */
export function trustOf(pem: string | Buffer): string {
  return new X509Certificate(pem).raw.toString('base64url');
}

function pemOf(trust: string): string {
  try {
    return new X509Certificate(Buffer.from(trust, 'base64url')).toString();
  } catch (cause) {
    throw new Error('its trust parameter is no certificate; copy the whole URL', { cause });
  }
}

function tlsOf(servers: [URL, ...URL[]]): TlsOptions | undefined {
  const { protocol, searchParams } = servers[0];
  const [caFile, trust, certFile, keyFile] = parameters.map((name) => searchParams.get(name) ?? undefined);
  if (protocol !== 'tls:' && !(caFile ?? trust ?? certFile ?? keyFile)) return undefined;
  if (!certFile !== !keyFile) throw new Error('a client certificate needs both cert and key');
  // The library reads these at each connection, so that they can be renewed, but names no cause for a wrong encoding.
  for (const file of [caFile, certFile, keyFile])
    if (file && statSync(file, { throwIfNoEntry: false })?.isFile()) readKeyFile(file);
  const hosts = servers.map(({ hostname }) => hostname.replace(/^\[|\]$/g, ''));
  const verified = {
    // For a server given by its IP address, the library would check the certificate against "localhost".
    checkServerIdentity: (_: string, certificate: PeerCertificate): Error | undefined => {
      const mismatches = hosts.map((host) => checkServerIdentity(host, certificate));
      return mismatches.includes(undefined) ? undefined : mismatches[0];
    },
  };
  return { caFile, ca: trust && pemOf(trust), certFile, keyFile, ...verified };
}

export function optionsOf(url: string): ConnectionOptions {
  const servers = serversOf(url);
  const { username, password, searchParams } = servers[0];
  // A misspelt one would otherwise leave the connection in the clear.
  const unknown = [...searchParams.keys()].find((name) => !parameters.includes(name));
  if (unknown !== undefined)
    throw new Error(`it has the parameter ${quote(unknown)}, which is none of ${parameters.join(', ')}`);
  const [user, pass] = [decodeURIComponent(username), decodeURIComponent(password)];
  const [holder, creds, tls] = [holderOf(user), searchParams.get('creds'), tlsOf(servers)];
  return {
    servers: servers.map(({ host }) => host),
    ...(pass ? { user, pass } : user ? { token: user } : {}),
    ...(holder && { inboxPrefix: inboxPrefixOf(holder) }),
    ...(creds && { authenticator: credsAuthenticator(Buffer.from(readKeyFile(creds))) }),
    ...(tls && { tls }),
  };
}
