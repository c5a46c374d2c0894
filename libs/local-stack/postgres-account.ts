import { spawnSync } from 'node:child_process';

export interface Account {
  uid: number;
  gid: number;
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/** Who runs Postgres, which refuses to run as root. Undefined means this process's own user. */
export function postgresAccount(home: string): Account | undefined {
  if (!isRoot()) return undefined;
  for (const name of ['postgres', 'nobody']) {
    const account = lookUp(name);
    if (!account) continue;
    if (spawnSync('/bin/sh', ['-c', 'cd "$0"', home], account).status === 0) return account;
    throw new Error(
      `Postgres cannot run as root, and the user "${name}" cannot reach ${home}. ` +
        'Set ALLOT_HOME to a folder such as /var/lib/allot, or let others pass through this one and ' +
        'each above it (chmod o+x), or run Allot as an ordinary user.',
    );
  }
  throw new Error(
    'Postgres cannot run as root, and there is no user "postgres" or "nobody". Run Allot as an ordinary user.',
  );
}

function lookUp(name: string): Account | undefined {
  const [uid, gid] = ['-u', '-g'].map((flag) => {
    const { status, stdout } = spawnSync('id', [flag, name], { encoding: 'utf8' });
    // macOS numbers `nobody` 4294967294, and Node takes only signed ids.
    return status === 0 ? Number(stdout) | 0 : undefined;
  });
  return uid === undefined || gid === undefined ? undefined : { uid, gid };
}
