import type { Payload } from '#contracts';
import { PayloadKey } from '#runtime/replica/payload-key';
import type { History } from '../history';

export type PayloadReader = (hash: string) => Promise<Payload | 'erased' | 'altered'>;

/** Reads an app's payloads, and gives only those that match their hashes. An export has none. */
export async function payloadReader({ ports: { store } }: History, app: string): Promise<PayloadReader> {
  const key = store.secret && new PayloadKey(await store.secret());
  return async (hash) => {
    const body = (await store.payloads?.([hash]))?.get(hash);
    if (body === undefined || !key) return 'erased';
    return key.matches({ hash, app, body }) ? (JSON.parse(body) as Payload) : 'altered';
  };
}
