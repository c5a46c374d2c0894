import { chmodSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRoot } from './account';
import { identify, isRunning } from './process-identity';
import { SetupError } from './setup-error';

/** Creates the home if need be, takes its lock, and gives the function that releases it. */
export function lockHome(home: string): () => void {
  createHome(home);
  return lockFolder(
    home,
    (pid) =>
      `"allot up" is already running in ${home} (pid ${pid}). ` +
      'Stop it first, or set ALLOT_HOME to another folder and add --free-ports.',
  );
}

/**
 * Takes a folder's lock, or throws what `refusal` says of the process that has it.
 *
 * The lock is a folder with one file, named for its holder. A rename replaces only an empty folder, and a dead
 * holder's file is removed by its own name, so of several who find a stale lock exactly one wins.
 */
export function lockFolder(folder: string, refusal: (pid: number) => string): () => void {
  const self = identify(process.pid);
  if (!self) throw new SetupError('Cannot tell which processes are running. Is /proc mounted?');
  const lock = join(folder, 'lock');
  const ownName = `${self.pid}@${self.started}`;
  const claim = mkdtempSync(`${lock}-`);
  try {
    writeFileSync(join(claim, ownName), '');
    while (!tryRename(claim, lock)) removeDeadHolder(lock, refusal);
  } finally {
    rmSync(claim, { recursive: true, force: true });
  }
  return () => rmSync(join(lock, ownName), { force: true });
}

export function createHome(home: string): void {
  // Under root, Postgres's user has to pass through. Each secret inside has its own mode.
  const mode = isRoot() ? 0o711 : 0o700;
  try {
    mkdirSync(home, { recursive: true, mode });
    // A folder that already holds something keeps the mode that its owner gave it.
    if (readdirSync(home).length === 0) chmodSync(home, mode);
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new SetupError(`Cannot use ${home} (${code}). Set ALLOT_HOME to a folder of your own.`, { cause });
  }
}

function tryRename(claim: string, lock: string): boolean {
  try {
    renameSync(claim, lock);
    return true;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOTEMPTY' || code === 'EEXIST') return false;
    throw error;
  }
}

function removeDeadHolder(lock: string, refusal: (pid: number) => string): void {
  for (const name of readdirSync(lock)) {
    const [pid, started = ''] = name.split('@');
    if (isRunning({ pid: Number(pid), started })) throw new SetupError(refusal(Number(pid)));
    rmSync(join(lock, name), { force: true });
  }
}
