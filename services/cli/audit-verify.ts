import { readCommits } from '#lib/event-log';
import { requireDatabaseUrl } from '#lib/home';
import { type VerifyOptions, verify } from '#lib/verification';
import { type OutputOptions, say } from './output';

export async function verifyLog({ json, ...options }: VerifyOptions & OutputOptions): Promise<void> {
  const result = await verify(readCommits(requireDatabaseUrl()), options);
  if (!result.ok) process.exitCode = 1;
  if (json) return say(JSON.stringify(result));
  if (!result.ok)
    return void process.stderr.write(`error: at position ${result.error.seq}: ${result.error.message}\n`);
  say(`The log is whole through position ${result.seq}.`);
  say(`anchor  ${result.seq}:${result.hash}`);
  say(`digest  ${result.digest}`);
}
