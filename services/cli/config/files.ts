import { closeSync, openSync, readSync } from 'node:fs';
import { decodeFile } from '#config/text-file/decode-file';
import type { ConfigurationFile } from '#contracts';
import { Refusal } from '#contracts/wire';
import { expectedMessage } from '../terminal/failures';

/** A pipe tells no size, so the reading itself stops. */
function readAtMost(name: string, maxBytes: number): Buffer {
  const bytes = Buffer.allocUnsafe(maxBytes);
  const descriptor = openSync(name, 'r');
  try {
    for (let length = 0; ;) {
      const count = readSync(descriptor, bytes, length, maxBytes - length, null);
      length += count;
      if (count === 0 || length === maxBytes) return bytes.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** The bytes of a text file, whose limit is that of its text in UTF-8. */
export function readFileBytes(name: string, maxBytes: number): Buffer {
  try {
    // UTF-16 takes two bytes where the limit counts one.
    const bytes = readAtMost(name, 2 * maxBytes + 1);
    if (bytes.length <= 2 * maxBytes) return bytes;
  } catch (error) {
    throw new Refusal('invalid', `Cannot read ${name}: ${expectedMessage(error)}`);
  }
  throw new Refusal('invalid', `${name} is larger than the limit of ${maxBytes} bytes.`);
}

export function readTextFile(name: string, maxBytes: number): ConfigurationFile {
  return { name, text: decodeFile(readFileBytes(name, maxBytes)) };
}
