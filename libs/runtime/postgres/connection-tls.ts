import type { ConnectionOptions, SecureVersion } from 'node:tls';
import { readKeyFile } from '#os/key-file';
import type { Keywords } from './connection-string';

const modesOfSsl: Record<string, string> = { false: 'disable', 0: 'disable', 'no-verify': 'no-verify' };

/**
 * False for no TLS. The modes mean what they mean to pg, which is stricter than libpq: all but `disable` and
 * `no-verify` demand TLS and check the certificate and its name, unless the URL has `uselibpqcompat=true`.
 */
export function tlsOf(keywords: Keywords): ConnectionOptions | false {
  const mode = modeOf(keywords);
  if (mode === 'disable') return false;
  const ca = keywords.get('sslrootcert') === 'system' ? undefined : fileOf(keywords, 'sslrootcert');
  const options: ConnectionOptions = {
    ca,
    cert: fileOf(keywords, 'sslcert'),
    key: fileOf(keywords, 'sslkey'),
    crl: fileOf(keywords, 'sslcrl'),
    passphrase: keywords.get('sslpassword'),
    maxVersion: keywords.get('ssl_max_protocol_version') as SecureVersion | undefined,
    // Node's own minimum is 1.2, and is never lowered.
    ...(keywords.get('ssl_min_protocol_version') === 'TLSv1.3' && { minVersion: 'TLSv1.3' }),
  };
  const libpqMode = keywords.get('uselibpqcompat') === 'true' ? keywords.get('sslmode') : undefined;
  if (
    mode === 'no-verify' ||
    libpqMode === 'prefer' ||
    (libpqMode === 'require' && !keywords.has('sslrootcert'))
  )
    return { ...options, rejectUnauthorized: false };
  if (libpqMode !== 'require' && libpqMode !== 'verify-ca') return options;
  if (!ca) throw new Error(`In the database URL, sslmode=${libpqMode} needs a file as sslrootcert.`);
  return { ...options, checkServerIdentity: () => undefined };
}

function modeOf(keywords: Keywords): string {
  const [mode, ssl] = [keywords.get('sslmode'), keywords.get('ssl')];
  if (mode) return mode;
  if (['sslrootcert', 'sslcert', 'sslkey'].some((keyword) => keywords.has(keyword))) return 'verify-full';
  if (ssl) return modesOfSsl[ssl] ?? 'verify-full';
  if (keywords.get('sslnegotiation') === 'direct' || keywords.get('requiressl') === '1') return 'verify-full';
  const inherited = process.env.PGSSLMODE;
  if (inherited && inherited !== 'allow') return inherited;
  return keywords.get('channel_binding') === 'require' ? 'verify-full' : 'disable';
}

function fileOf(keywords: Keywords, keyword: string): string | undefined {
  const path = keywords.get(keyword);
  try {
    return path && readKeyFile(path);
  } catch (cause) {
    throw new Error(`Cannot read the database URL's ${keyword}: ${(cause as Error).message}`, { cause });
  }
}

const untrusted = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_UNTRUSTED/;

/** What to write in the URL, if that can mend a failure to connect. */
export function tlsAdvice({ code = '', message }: { code?: string; message: string }): string | undefined {
  if (untrusted.test(code))
    return (
      "Unlike psql, Allot checks the server's certificate under sslmode=require too. In the database URL write " +
      'sslmode=verify-full&sslrootcert=FILE, with the certificate of its authority, or sslmode=no-verify to ' +
      'encrypt without the check.'
    );
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return (
      'In the database URL use a host that the certificate names, or write ' +
      'sslmode=verify-ca&uselibpqcompat=true&sslrootcert=FILE to check only its authority.'
    );
  if (message.includes('does not support SSL'))
    return 'Allot never falls back to plain text. If that is what you want, write sslmode=disable in the database URL.';
  if (code === '28000' && message.includes('no encryption'))
    return 'If the server demands TLS, write sslmode=verify-full in the database URL.';
  return undefined;
}
