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
