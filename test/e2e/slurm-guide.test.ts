import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(__dirname, '../..');
const read = (path: string) => readFileSync(join(root, path), 'utf8');
// Slurm's words stand only in the tables' first columns.
const page = read('docs/guides/from-slurm.md').replace(/^\|[^|]*/gm, '');
const pieces = [...page.matchAll(/```sh\n([^`]*)```|`([^`]+)`/g)].map(([, block, span]) => (block ?? span)!);

/** Each command on the page, such as `node drain`, with the flags given to it. A lone flag is one of `run`. */
const flagsOf = new Map<string, Set<string>>();
for (const piece of pieces) {
  const line = piece.startsWith('-') ? `allot run ${piece}` : piece;
  for (const [, command, rest] of line.matchAll(/\ballot((?: [a-z][a-z-]*)+)([^;]*)/g)) {
    const words = rest!.split(' -- ')[0]!.split(' ');
    const flags = words.flatMap((word) =>
      /^-[a-z]+$/.test(word)
        ? [...word.slice(1)].map((letter) => `-${letter}`)
        : word.startsWith('--')
          ? [word]
          : [],
    );
    const name = command!.trim();
    flagsOf.set(name, new Set([...(flagsOf.get(name) ?? []), ...flags]));
  }
}

test('the page is read for commands, subcommands and flags', () => {
  expect([...flagsOf.keys()]).toEqual(expect.arrayContaining(['run', 'wait', 'node drain']));
  expect([...flagsOf.get('run')!]).toEqual(expect.arrayContaining(['--max-running', '-i', '-t']));
});

test.each([...flagsOf])('"allot %s" exists, with the flags that the page gives it', (command, flags) => {
  const args = [join(root, 'dist/services/cli/main.js'), ...command.split(' '), '--help'];
  const help = execFileSync(process.execPath, args, { encoding: 'utf8' });
  expect(help).toMatch(new RegExp(`^Usage: allot ${command}[ |]`));
  const offered = [...help.matchAll(/^ {2}(?:(-\w), )?(--?[\w-]+)/gm)].flatMap((match) => match.slice(1));
  expect([...flags].filter((flag) => !offered.includes(flag))).toEqual([]);
});

test('each variable on the page is in the reference', () => {
  const reference = read('docs/reference/api.md');
  const variables = pieces.filter((piece) => /^ALLOT_\w+$/.test(piece));
  expect(variables).toContain('ALLOT_INDEX');
  expect(variables.filter((name) => !reference.includes(`\`${name}\``))).toEqual([]);
});
