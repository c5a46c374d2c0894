import type { Argument, Command, Option } from 'commander';

export type Lookup = 'apps' | 'queues';

/** What may stand at the cursor, and how much of it is typed. */
export interface Expected {
  prefix: string;
  among: readonly string[] | Lookup | 'files';
}

/** A value is known by its placeholder, as in `--queue <queue>` and `kill <app...>`. */
function valuesOf(placeholder: string, { argChoices }: Argument | Option): Expected['among'] {
  if (argChoices) return argChoices;
  if (/^apps?$/.test(placeholder)) return 'apps';
  if (placeholder === 'queue') return 'queues';
  return /file|path|dir|folder|export|trace|html|command|pattern/.test(placeholder) ? 'files' : [];
}

const optionValues = (option: Option): Expected['among'] =>
  valuesOf(/[<[]([\w-]+)/.exec(option.flags)?.[1] ?? '', option);

/** `--queue=a` as two words. Bash has split it into three already, and `NAME=VALUE` and `HOST:PORT` too. */
function normalized(words: string[]): string[] {
  const joined: string[] = [];
  let isOpen = false;
  for (const word of words) {
    const isBreak = word === '=' || word === ':';
    joined.push(isBreak || isOpen ? (joined.pop() ?? '') + word : word);
    isOpen = isBreak;
  }
  return joined.flatMap((word) => /^(--[^=]+)=(.*)$/s.exec(word)?.slice(1) ?? [word]);
}

/** Follows the words after `allot` down the tree of commands. The last word is the one at the cursor. */
export function expectedAt(program: Command, typed: string[]): Expected {
  const words = normalized(typed);
  const prefix = words.pop() ?? '';
  let command = program;
  let position = 0;
  let takesOptions = true;
  let awaited: Option | undefined;
  for (const word of words) {
    const child = command.commands.find((one) => [one.name(), ...one.aliases()].includes(word));
    if (awaited && !(awaited.variadic && word.startsWith('-')))
      awaited = awaited.variadic ? awaited : undefined;
    else if (takesOptions && word === '--') [takesOptions, awaited] = [false, undefined];
    else if (takesOptions && word.startsWith('-'))
      awaited = command.options.find(
        ({ long, short, required }) => required && (word === long || word === short),
      );
    else if (child && position === 0) command = child;
    // The options after a user's own command are that command's.
    else if (command.registeredArguments[position++]?.name() === 'command') takesOptions = false;
  }
  const help = command.createHelp();
  const wantsOption = takesOptions && prefix.startsWith('-');
  if (awaited && !(awaited.variadic && wantsOption)) return { prefix, among: optionValues(awaited) };
  if (wantsOption) return { prefix, among: help.visibleOptions(command).flatMap(({ long }) => long ?? []) };
  if (command.commands.length > 0)
    return { prefix, among: help.visibleCommands(command).map((one) => one.name()) };
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
  return { prefix, among: argument ? valuesOf(argument.name(), argument) : [] };
}
