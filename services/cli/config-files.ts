import { readFileSync, statSync } from 'node:fs';
import type { ConfigurationFile } from '#lib/contracts';
import { decodeFile } from '#lib/text-file';
import { Refusal, limits } from '#lib/wire';

export function readTextFile(name: string, mostBytes: number): ConfigurationFile {
  try {
    // UTF-16 takes two bytes where the limit counts one.
    if (statSync(name).size <= 2 * mostBytes) return { name, text: decodeFile(readFileSync(name)) };
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal('invalid', `Cannot read ${name}: ${(error as Error).message}`);
  }
  throw new Refusal('invalid', `${name} is larger than the limit of ${mostBytes} bytes.`);
}

export function readConfigFiles(names: string[]): ConfigurationFile[] {
  return names.map((name) => readTextFile(name, limits.configurationBytes));
}
