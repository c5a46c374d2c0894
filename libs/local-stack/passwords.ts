import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from './private-file';

/** A server's password in this home, made on first use. It needs no escaping in a URL or a configuration. */
export function passwordOf(home: string, server: 'postgres' | 'nats'): string {
  const folder = join(home, 'credentials');
  const file = join(folder, `${server}.password`);
  if (!existsSync(file)) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writePrivateFile(file, `${randomBytes(24).toString('hex')}\n`);
  }
  return readFileSync(file, 'utf8').trim();
}
