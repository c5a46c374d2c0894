import { readFileSync } from 'node:fs';

/**
 * The text of a certificate, a key or a NATS creds file, with no byte order mark or indentation, and with a line feed
 * after each line. The libraries that read these find nothing in any other form, and then report only a failed login.
 */
export function readKeyFile(path: string): string {
  const text = new TextDecoder().decode(readFileSync(path));
  if (text.includes('\0')) throw new Error(`${path} is binary or UTF-16; save it as text in UTF-8`);
  const lines = text.trim().split(/\r\n?|\n/);
  return lines.map((line) => `${line.trim()}\n`).join('');
}
