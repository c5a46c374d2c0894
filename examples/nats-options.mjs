// Turns ALLOT_NATS_URL into options for the NATS client for Node, which reads no credentials from a URL.
import { X509Certificate } from 'node:crypto';
import { checkServerIdentity } from 'node:tls';

if (!process.env.ALLOT_NATS_URL) {
  console.error('Set ALLOT_NATS_URL to the URL that "allot user add" or "allot node add" prints.');
  process.exit(2);
}
const [first, ...others] = process.env.ALLOT_NATS_URL.split(',');
const url = new URL(first);
const login = decodeURIComponent(url.username);
const trust = url.searchParams.get('trust');

/** Whom calls speak as. An issued login is KIND~NAME; the cluster's own may speak as anyone. */
export const user = login.split('~')[1] ?? 'alice';

export const natsOptions = {
  servers: [url.host, ...others],
  ...(url.password && { user: login, pass: decodeURIComponent(url.password) }),
  // An issued credential may hear replies only here.
  inboxPrefix: `_INBOX.${login.replaceAll('.', '~') || user}`,
  ...(url.protocol === 'tls:' && {
    tls: {
      ...(trust && { ca: new X509Certificate(Buffer.from(trust, 'base64url')).toString() }),
      // For an IP address, the library would check the certificate against "localhost".
      checkServerIdentity: (_, certificate) => checkServerIdentity(url.hostname, certificate),
    },
  }),
};
