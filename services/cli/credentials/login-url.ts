import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { Refusal } from '#contracts/wire';
import { holderOfUrl } from '#runtime/nats/url';

const maxInputBytes = 64 * 1024;

/** Reads a line from the terminal, and does not show it. */
function askHidden(prompt: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(prompt);
  return new Promise<string>((done) => {
    lines.on('line', (line) => void (line.trim() && done(line)));
    lines.once('close', () => done(''));
  }).finally(() => {
    lines.close();
    process.stderr.write('\n');
  });
}

export async function readCredential(): Promise<string> {
  if (process.stdin.isTTY) return askHidden('Paste the URL (it is not shown): ');
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > maxInputBytes)
      throw new Refusal('invalid', 'The input is over 64 KiB, which no credential is.');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/**
 * The URL in a text: alone, or amid what `allot user add` printed. The files that it names get absolute paths, so
 * that it works from any folder. No message quotes the text, which holds a password.
 */
export function loginUrlIn(text: string): string {
  const [url, ...others] = new Set(text.replace(/, +/g, ',').match(/\b(?:nats|tls):\/\/[^\s'"`‘’“”]+/gi));
  if (url === undefined)
    throw new Refusal(
      'invalid',
      'Give the URL that "allot user add" printed. It starts with nats:// or tls://.',
    );
  if (others.length > 0) throw new Refusal('invalid', 'The input has several URLs; give only your own.');
  let kind: string | undefined;
  try {
    kind = holderOfUrl(url)?.kind;
  } catch {
    throw new Refusal('invalid', 'The URL is malformed or cut short; copy all of it.');
  }
  if (kind === 'node')
    throw new Refusal(
      'invalid',
      'This is the credential of a node. Give it to "allot agent" as ALLOT_NATS_URL.',
    );
  return url.replace(/(?<=[?&])(?:ca|cert|key|creds)=[^&,]+/g, (parameter) =>
    new URLSearchParams(
      [...new URLSearchParams(parameter)].map(([name, file]): [string, string] => [name, resolve(file)]),
    ).toString(),
  );
}
