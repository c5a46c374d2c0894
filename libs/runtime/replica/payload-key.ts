import { type KeyObject, createHmac, createSecretKey } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import type { PayloadRow } from './ports';

/** The cluster's key from `allot.secret`. Its hashes cover an app's id, so a payload is valid for one app alone. */
export class PayloadKey {
  private readonly key: KeyObject;

  constructor(secret: string) {
    this.key = createSecretKey(secret, 'utf8');
  }

  hash(app: string, value: unknown): string {
    const text = stringify([app, value]);
    return createHmac('sha256', this.key).update(text).digest('base64url').slice(0, 22);
  }

  matches({ hash, app, body }: PayloadRow): boolean {
    try {
      const payload: unknown = JSON.parse(body);
      // Parsing drops the first of two equal keys, which another reader might believe.
      return JSON.stringify(payload) === body && this.hash(app, payload) === hash;
    } catch {
      // The parser's message quotes the body.
      return false;
    }
  }
}
