import type { Client, Request } from '#client';
import { changeLines } from '#config/changes';
import type { ConfigurationFile } from '#contracts';
import { Refusal } from '#contracts/wire';
import { withClient } from '../connection/with-client';
import { type OutputOptions, show } from '../terminal/output';
import { readConfigFiles } from './read-config';

export type ApplyOptions = Omit<Request<'config.apply'>, 'files'> & OutputOptions;

async function apply(
  client: Client,
  files: ConfigurationFile[],
  { json, ...options }: ApplyOptions,
  isRelevant: (warning: string) => boolean = () => true,
): Promise<void> {
  // Translating thousands of queues takes a while.
  const reply = await client.call('config.apply', { files, ...options }, { deadlineMs: 60_000 });
  const { version, changes, changesLeftOut, queues } = reply;
  show({ ...reply, warnings: reply.warnings?.filter(isRelevant) }, { json }, () => [
    ...(changes.length === 0 ? ['No setting changes.'] : changeLines(changes, new Set(queues))),
    ...(changesLeftOut ? [`… and ${changesLeftOut} more.`] : []),
    options.dryRun
      ? 'Nothing was applied: this was a dry run.'
      : `The configuration is at version ${version}.`,
  ]);
}

export function applyConfig(names: string[], options: ApplyOptions): Promise<void> {
  const files = readConfigFiles(names);
  return withClient((client) => apply(client, files, options));
}

/** History is never rewritten: the earlier configuration comes back as a new version. */
export function rollBackConfig(wanted: number | undefined, options: ApplyOptions): Promise<void> {
  return withClient(async (client) => {
    const present = (await client.call('config.get', {})).version;
    const version = wanted ?? present - 1;
    if (version < 0) {
      throw new Refusal('conflict', 'The built-in configuration is in force, and nothing came before it.');
    }
    const { yaml } = await client.call('config.get', { version });
    const comment = `Roll back to version ${version}${options.comment ? `: ${options.comment}` : ''}`;
    await apply(
      client,
      [{ name: `version-${version}.yaml`, text: yaml }],
      { expectVersion: present, ...options, comment },
      // That warning is about a forgotten file, and a stored version holds what all of its files set.
      (warning) => !warning.startsWith(`Version ${present} had `),
    );
  });
}
