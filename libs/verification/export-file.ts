import { randomUUID } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Readable, pipeline as pipe } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import type { Commit } from '#lib/replica';
import { Refusal } from '#lib/wire';
import { commitsOfExport, exportLines } from './export-lines';

const isCompressed = (path: string): boolean => /\.gz$/i.test(path);

export interface ExportOptions {
  force?: boolean;
  signal?: AbortSignal;
}

/** The file gets its name only once it is whole and on disk. */
export async function writeExport(
  path: string,
  commits: AsyncIterable<Commit> | Iterable<Commit>,
  { force, signal }: ExportOptions = {},
): Promise<void> {
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile())
    throw new Refusal('invalid', `${path} is not a plain file. Name one, or - for standard output.`);
  // An earlier export may be the only evidence of what the log once said.
  if (existing && !force)
    throw new Refusal('conflict', `${path} exists. Choose another name, or add --force.`);

  const partial = join(dirname(path), `allot-export-${randomUUID()}.partial`);
  const file = await open(partial, 'wx').catch((error: NodeJS.ErrnoException) => {
    throw new Refusal('invalid', `Cannot write in the folder ${dirname(path)} (${error.code}).`);
  });
  try {
    const [lines, sink] = [exportLines(commits), file.createWriteStream({ flush: true })];
    if (isCompressed(path)) await pipeline(lines, createGzip(), sink, { signal });
    else await pipeline(lines, sink, { signal });
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

export async function* readExport(path: string): AsyncIterable<Commit> {
  const file = createReadStream(path);
  // The pipeline hands an error on to its last stream, where the reader meets it.
  const bytes: Readable = isCompressed(path) ? pipe(file, createGunzip(), () => undefined) : file;
  try {
    yield* commitsOfExport(bytes);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code?.startsWith('Z_') ? `it is cut short, damaged or not gzip (${message})` : message;
    throw new Refusal('invalid', `Cannot read ${path}: ${cause}.`);
  }
}
