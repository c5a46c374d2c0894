import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Issued, authorizationBlock, userEntry } from '#runtime/nats/authorization';
import { passwordOf } from './passwords';
import { writePrivateFile } from './private-file';

export const usersFile = 'nats-users.conf';
/** A login with no permissions. Once its new password works, the server has read the file. */
export const probeLogin = 'witness';

const copyOf = (home: string): string => join(home, 'nats-users.json');

/** The credentials as they were last written, so that clients can reconnect while the services still start. */
export function lastIssued(home: string): Issued[] {
  try {
    return JSON.parse(readFileSync(copyOf(home), 'utf8')) as Issued[];
  } catch (error) {
    if (error instanceof SyntaxError || (error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw error;
  }
}

/** The next start admits these, until the services have said who has a credential. */
export function rememberIssued(home: string, issued: Issued[]): void {
  writePrivateFile(copyOf(home), JSON.stringify(issued));
}

export function writeUsers(home: string, issued: Issued[], probePassword: string): void {
  const nothing = { deny: ['>'] };
  const own = [
    { user: 'admin', password: passwordOf(home, 'nats') },
    { user: probeLogin, password: probePassword, permissions: { publish: nothing, subscribe: nothing } },
  ];
  const entries = [...own.map((entry) => JSON.stringify(entry)), ...issued.map(userEntry)];
  rememberIssued(home, issued);
  writePrivateFile(join(home, usersFile), `# Written by "allot up".\n${authorizationBlock(entries)}`);
}
