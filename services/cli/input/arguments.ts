import { type Command, InvalidArgumentError, Option } from 'commander';

export function wholeNumber(min: number): (text: string) => number {
  return (text) => {
    if (/^-?\d{1,15}$/.test(text) && Number(text) >= min) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number${min > -Infinity ? ` from ${min}` : ''}.`);
  };
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function assignment(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InvalidArgumentError('It must be NAME=VALUE.');
  return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) };
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}

/** A command that prints a reply, and so takes `--json`. */
export function replying(parent: Command, usage: string, description: string, ...uses: string[]): Command {
  return parent
    .command(usage)
    .description(description)
    .option('--json', 'print one JSON reply')
    .addHelpText('after', examples(...uses));
}

export function exportOption(): Option {
  return new Option('--file <export>', 'answer from this export, with no cluster; - is standard input');
}

/** A command that only reads, and so can be asked of the past. */
export function reading(...declaration: Parameters<typeof replying>): Command {
  return replying(...declaration)
    .option('--at <moment>', 'as of a position or a time, such as "2h ago" (admins and auditors)')
    .addOption(exportOption());
}
