import type { Request } from '#lib/client';
import { readConfigFiles } from './config-files';
import { type OutputOptions, show } from './output';
import { table } from './table';
import { withClient } from './with-client';

export type ApplyOptions = Omit<Request<'config.apply'>, 'files'> & OutputOptions;

function shown(value: unknown): string {
  return typeof value === 'string' ? value : value === null ? '-' : JSON.stringify(value);
}

export function applyConfig(names: string[], { json, ...options }: ApplyOptions): Promise<void> {
  const files = readConfigFiles(names);
  return withClient(async (client) => {
    // Translating thousands of queues takes a while.
    const reply = await client.call('config.apply', { files, ...options }, { deadlineMs: 60_000 });
    const { version, changes, changesLeftOut } = reply;
    show(reply, { json }, () => [
      ...table(
        ['SETTING', 'FROM', 'TO'],
        changes.map(({ key, from, to }) => [key, shown(from), shown(to)]),
      ),
      ...(changes.length === 0 ? ['No setting changes.'] : []),
      ...(changesLeftOut ? [`… and ${changesLeftOut} more.`] : []),
      options.dryRun
        ? 'Nothing was applied: this was a dry run.'
        : `The configuration is at version ${version}.`,
    ]);
  });
}
