import { createHash } from 'node:crypto';
import { z } from 'zod';
import { type JsonLine, bytesOfFile, jsonLinesOf } from '#audit/line-file/read-lines';
import { type WriteOptions, writeLines } from '#audit/line-file/write-lines';
import { Refusal, limits } from '#contracts/wire';
import { type TableRow, durableTables } from '#runtime/postgres/durable-tables';
import { logFormat } from '#runtime/postgres/format';
import type { Position } from '#runtime/replica/ports';
import { BackupCheck } from './backup-check';

/** The home's credentials: each file's name, which is never a path, and its text. */
const credentialFiles = z.record(z.string().regex(/^\w[\w.-]*$/), z.string());
export type CredentialFiles = z.output<typeof credentialFiles>;

const header = z.object({ allotBackup: z.int().min(1), credentials: credentialFiles.optional() });
const tableRow = z.tuple([z.enum(durableTables), z.record(z.string(), z.unknown())]);
/** Covers every line before it, so that neither a cut nor a change passes. */
const trailer = z.strictObject({ sha256: z.string() });

export interface Backup {
  /** That of its log, so that a backup from before an upgrade can be restored by the older version. */
  format: number;
  credentials: CredentialFiles;
  rows: AsyncIterable<TableRow>;
}

async function* backupLines({ format, credentials, rows }: Backup): AsyncIterable<string> {
  const hash = createHash('sha256');
  const line = (value: unknown): string => {
    const text = JSON.stringify(value);
    hash.update(text);
    return `${text}\n`;
  };
  yield line({ allotBackup: format, credentials });
  for await (const row of rows) yield line(row);
  yield `${JSON.stringify({ sha256: hash.digest('hex') })}\n`;
}

/**
 * Reads the file back as a restore would, and only then gives it its name. It holds secrets, so only its owner may
 * read it.
 */
export async function writeBackup(
  path: string,
  backup: Backup,
  options: WriteOptions,
): Promise<Position & { warnings: string[] }> {
  const replay = new BackupCheck(
    (flaw) =>
      new Refusal(
        'invalid',
        `The database is damaged: ${flaw}. Keep your earlier backups, and copy it with pg_dump.`,
      ),
  );
  const check = async (written: string): Promise<void> => {
    try {
      const rows = replay.rows((await readBackup(written)).rows)[Symbol.asyncIterator]();
      while (!(await rows.next()).done) options.signal?.throwIfAborted();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(
        error.code,
        `${path} was not written, since it could not be restored. ${error.message}`,
      );
    }
  };
  await writeLines(path, backupLines(backup), { ...options, mode: 0o600, check });
  return { ...replay.position, warnings: replay.warnings };
}

async function* rowsAfter(
  first: JsonLine,
  lines: AsyncIterator<JsonLine>,
  path: string,
): AsyncIterable<TableRow> {
  const damaged = (how: string): Refusal =>
    new Refusal('invalid', `${path} is cut short or damaged: ${how}. Nothing was restored.`);
  const hash = createHash('sha256').update(first.text);
  for (let next = await lines.next(); !next.done; next = await lines.next()) {
    const { number, text, value } = next.value;
    const row = tableRow.safeParse(value).data;
    if (row) {
      hash.update(text);
      yield row;
      continue;
    }
    const stated = trailer.safeParse(value).data?.sha256;
    if (stated === undefined) throw damaged(`line ${number} is not a whole row`);
    if (stated !== hash.digest('hex')) throw damaged('it does not match the hash on its closing line');
    if (!(await lines.next()).done) throw damaged(`there is more after its closing line, ${number}`);
    return;
  }
  throw damaged('it has no closing line');
}

/** Only the first line is checked at once. Reading the rows throws unless all of the file is whole. */
export async function readBackup(path: string): Promise<Backup> {
  const lines = jsonLinesOf(bytesOfFile(path), limits.exportLineBytes)[Symbol.asyncIterator]();
  const first = (await lines.next()).value as JsonLine | undefined;
  const head = header.safeParse(first?.value).data;
  if (!first || !head) {
    throw new Refusal(
      'invalid',
      `${path} does not begin as the files from "allot backup" do. Its name must end in .gz if it is ` +
        'compressed, and an editor must not have saved it as UTF-16. An export for auditors cannot be restored, since it has no payloads.',
    );
  }
  if (head.allotBackup > logFormat) {
    const message = `The backup has format ${head.allotBackup}, and this version knows formats up to ${logFormat}. Upgrade Allot.`;
    throw new Refusal('invalid', message);
  }
  return {
    format: head.allotBackup,
    credentials: head.credentials ?? {},
    rows: rowsAfter(first, lines, path),
  };
}
