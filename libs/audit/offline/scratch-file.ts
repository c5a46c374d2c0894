import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '#contracts/wire';

const bufferBytes = 2 ** 20;

function inTemporaryFolder<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    const cause = `Cannot write working files in ${tmpdir()}: ${(error as Error).message}`;
    throw new Refusal('unavailable', `${cause}. Set TMPDIR to a folder with room for the unpacked export.`);
  }
}

/**
 * A private file that is only appended to. Its name is removed as soon as it is open, so the system frees it however
 * the process ends.
 */
export class ScratchFile {
  size = 0;
  private readonly descriptor = inTemporaryFolder(() => {
    const folder = mkdtempSync(join(tmpdir(), 'allot-export-'));
    try {
      return openSync(join(folder, 'scratch'), 'ax+', 0o600);
    } finally {
      rmSync(folder, { recursive: true });
    }
  });
  private unwritten: Uint8Array[] = [];
  private written = 0;

  /** Gives the offset of the first piece. */
  append(...pieces: Uint8Array[]): number {
    const offset = this.size;
    this.unwritten.push(...pieces);
    for (const { length } of pieces) this.size += length;
    if (this.size - this.written >= bufferBytes) this.flush();
    return offset;
  }

  read(offset: number, length: number): Buffer {
    if (offset + length > this.written) this.flush();
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(this.descriptor, bytes, 0, length, offset) < length)
      throw new Error(`A working file ends before byte ${offset + length}`);
    return bytes;
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private flush(): void {
    inTemporaryFolder(() => writeFileSync(this.descriptor, Buffer.concat(this.unwritten)));
    [this.unwritten, this.written] = [[], this.size];
  }
}

/** Numbers as eight bytes each. */
export function packNumbers(...numbers: number[]): Buffer {
  const bytes = Buffer.allocUnsafe(8 * numbers.length);
  numbers.forEach((number, place) => bytes.writeDoubleLE(number, 8 * place));
  return bytes;
}

export const numberAt = (bytes: Buffer, place: number): number => bytes.readDoubleLE(8 * place);
