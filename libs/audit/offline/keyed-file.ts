import { createHash } from 'node:crypto';
import { ScratchFile, numberAt, packNumbers } from './scratch-file';

/** The offset of the bucket's previous record, the record's position in the log, and the lengths of its key and value. */
const headerBytes = 4 * 8;

export interface KeyedRecord {
  seq: number;
  value(): Buffer;
}

/** A hash table on disk, with any number of values under a key. Memory holds only each bucket's newest offset. */
export class KeyedFile {
  private readonly file = new ScratchFile();
  private readonly newest: Float64Array;

  constructor(buckets = 2 ** 19) {
    this.newest = new Float64Array(buckets).fill(-1);
  }

  add(key: string, seq: number, value: Uint8Array): void {
    const [name, bucket] = [Buffer.from(key), this.bucketOf(key)];
    const header = packNumbers(this.newest[bucket]!, seq, name.length, value.length);
    this.newest[bucket] = this.file.append(header, name, value);
  }

  /** Newest first. */
  *recordsOf(key: string): Generator<KeyedRecord, undefined> {
    const [{ file }, name] = [this, Buffer.from(key)];
    for (let offset = this.newest[this.bucketOf(key)]!; offset >= 0;) {
      const [header, start] = [file.read(offset, headerBytes), offset + headerBytes];
      if (numberAt(header, 2) === name.length && file.read(start, name.length).equals(name))
        yield {
          seq: numberAt(header, 1),
          value: (): Buffer => file.read(start + name.length, numberAt(header, 3)),
        };
      offset = numberAt(header, 0);
    }
  }

  /** The newest value, as text. */
  textOf(key: string): string | undefined {
    return this.recordsOf(key).next().value?.value().toString();
  }

  close(): void {
    this.file.close();
  }

  private bucketOf(key: string): number {
    return createHash('sha256').update(key).digest().readUInt32LE() % this.newest.length;
  }
}
