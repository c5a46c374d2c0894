import { Refusal } from '#lib/wire';

export interface OutputOptions {
  json?: boolean;
}

export function say(line: string): void {
  process.stdout.write(`${line}\n`);
}

export function warn(warnings: string[] = []): void {
  for (const warning of warnings) process.stderr.write(`warning: ${warning}\n`);
}

/** Prints what went wrong, and sets the exit status. */
export function reportFailure(error: unknown, json: boolean): void {
  const refusal = error instanceof Refusal ? error : new Refusal('unavailable', (error as Error).message);
  if (json) say(JSON.stringify(refusal.toReply()));
  else process.stderr.write(`error: ${refusal.message}\n`);
  process.exitCode = 1;
}

/** The parser has already told standard error. A script that reads JSON still gets its one reply. */
export function reportWrongUsage(message: string, json: boolean): void {
  if (json) say(JSON.stringify(new Refusal('invalid', message.replace(/^error: /, '')).toReply()));
  process.exitCode = 2;
}
