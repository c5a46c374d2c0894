import type { Command } from 'commander';
import { replying } from '../input/arguments';
import type { OutputOptions } from '../terminal/output';

export function addLoginCommands(program: Command): void {
  replying(
    program,
    'login',
    'check a credential, and save it for later commands',
    'allot login',
    'allot login < credential.txt',
  )
    .argument('[url]', 'from "allot user add" (default: standard input, which the shell does not record)')
    .action(async (url: string | undefined, options: OutputOptions) =>
      (await import('./login.js')).logIn(url, options),
    );
  replying(program, 'whoami', 'say who you are, and on which cluster', 'allot whoami').action(
    async (options: OutputOptions) => (await import('./login.js')).whoAmI(options),
  );
  replying(program, 'logout', 'forget the saved credential', 'allot logout').action(
    async (options: OutputOptions) => (await import('./login.js')).logOut(options),
  );
}
