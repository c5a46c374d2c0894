import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '#contracts/wire';
import { homeFolder } from './folder';

/** A file apart from connection.json, which `allot up` writes and removes. */
export function loginFile(): string {
  return join(homeFolder(), 'login.json');
}

/** The URL that `allot login` saved, if any. */
export function readLogin(): string | undefined {
  const file = loginFile();
  try {
    const { natsUrl } = JSON.parse(new TextDecoder().decode(readFileSync(file))) as { natsUrl?: unknown };
    if (typeof natsUrl === 'string') return natsUrl;
  } catch (error) {
    // The error is left out, since JSON.parse quotes its input, which holds a password.
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return undefined;
    if (code)
      throw new Refusal(
        'unavailable',
        `Cannot read ${file} (${code}). Run as its owner, or set ALLOT_NATS_URL.`,
      );
  }
  throw new Refusal('unavailable', `${file} is damaged. Run "allot login" again.`);
}
