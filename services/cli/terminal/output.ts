import { printable } from '#contracts/wire';

export interface OutputOptions {
  json?: boolean;
}

export function say(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** For people, and kept out of what a pipe receives. */
export function note(text: string): void {
  process.stderr.write(`${text.split('\n').map(printable).join('\n')}\n`);
}

export function warn(warnings: string[] = []): void {
  for (const warning of warnings) note(`warning: ${warning}`);
}

/** Prints a reply as JSON, or else its warnings and the lines for people. */
export function show<Reply extends { warnings?: string[] }>(
  reply: Reply,
  { json }: OutputOptions,
  lines: () => string[],
): void {
  if (json) return say(JSON.stringify(reply));
  warn(reply.warnings);
  for (const line of lines()) say(printable(line));
}
