import { type Stats, existsSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Refusal } from '#contracts/wire';
import { expectedMessage } from '../../terminal/failures';

/** Undefined if nothing is there. A file that may be there but is out of reach must not count as missing. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw new Refusal('invalid', `Cannot read ${path}: ${expectedMessage(error)}`);
  }
}

/** The same for every path and link that leads to one file. */
export function identityOf(path: string): string {
  if (!existsSync(path)) return path;
  const { dev, ino } = statSync(path, { bigint: true });
  return `${dev}:${ino}`;
}

/** The path of a plain path or a `file:` URL. Undefined for an address on the network. */
export function localPathOf(reference: string): string | undefined {
  if (!/^[a-z][a-z\d+.-]*:\/|^(file|jar):/i.test(reference)) return reference;
  if (/^file:(?!\/)/i.test(reference)) return reference.slice('file:'.length);
  try {
    return fileURLToPath(reference);
  } catch {
    // Another scheme, or a file on another host.
    return undefined;
  }
}

/** Whether the file lies in another Hadoop folder than ours, such as the one that ours was copied from. */
function liesInOriginal(path: string, tail: string, folder: string): boolean {
  const original = tail.split('/').reduce((inner) => dirname(inner), path);
  return existsSync(join(original, 'yarn-site.xml')) && identityOf(original) !== identityOf(folder);
}

/**
 * Finds what a file in `folder` means by `path`. The folder may be a copy: then /etc/hadoop/conf/teams/a.xml
 * is its teams/a.xml, or else its a.xml. `isCandidate` rules out such stand-ins.
 */
export function locate(
  path: string,
  folder: string,
  isCandidate: (path: string) => boolean = () => true,
): string | undefined {
  if (!isAbsolute(path)) return statOf(join(folder, path)) && join(folder, path);
  const steps = path.split('/').filter(Boolean);
  const tail = steps
    .map((_, index) => steps.slice(index).join('/'))
    .find((each) => existsSync(join(folder, each)) && isCandidate(join(folder, each)));
  if (statOf(path) && !(tail && liesInOriginal(path, tail, folder))) return path;
  return tail && join(folder, tail);
}
