import { type WriteOptions, bytesOfFile, writeLines } from '#lib/line-file';
import type { Commit } from '#lib/replica';
import { commitsOfExport, exportLines } from './export-lines';

export function writeExport(
  path: string,
  commits: AsyncIterable<Commit> | Iterable<Commit>,
  options?: WriteOptions,
): Promise<void> {
  return writeLines(path, exportLines(commits), options);
}

export function readExport(path: string): AsyncIterable<Commit> {
  return commitsOfExport(bytesOfFile(path));
}
