import { existsSync } from 'node:fs';
import { readBackup } from '#audit/backup/backup-file';
import { type RestoreOptions, type Restored, raiseStoredEpoch, restoreRows } from '#audit/backup/restore';
import { connectionFromEnvironment, requireDatabaseUrl } from '#client/home/connection';
import { homeFolder } from '#client/home/folder';
import type { Success } from '#contracts';
import { stopSignal } from '#os/signals';
import { migrate } from '#runtime/postgres/migrate';
import { writeCredentialFiles } from '../local-stack/credential-files';
import { rememberIssued } from '../local-stack/nats-users';
import { adminSecretFiles, discardAdminSecrets } from '../local-stack/passwords';
import { startStack } from '../local-stack/stack';
import { type OutputOptions, note, show } from '../terminal/output';
import { table } from '../terminal/table';
import { usesHome } from './backup';

export type RestoreFlags = RestoreOptions & OutputOptions;

/** Runs the home's own Postgres for as long as the restore takes. */
async function intoHome(restore: (databaseUrl: string) => Promise<Restored>): Promise<Restored> {
  const stack = await startStack({
    home: homeFolder(),
    freePorts: true,
    children: [],
    migrate,
    whenServing: () => Promise.resolve(),
    say: note,
    signal: stopSignal(),
  });
  return restore(stack.connection.databaseUrl).finally(() => stack.stop());
}

/** What became of the admin's own token and NATS password, which are files of the home and in no event. */
type AdminSecrets = 'restored' | 'renewed' | 'unchanged';

const adminLines: Record<AdminSecrets, string[]> = {
  restored: ["The admin's token and NATS password are those of the backup, even if they were changed since."],
  renewed: ['The admin\'s token and NATS password are not restored: "allot up" makes new ones.'],
  unchanged: [],
};

function credentialLines({ credentials, revoked }: Omit<Restored, 'logins'>): string[] {
  const listed = revoked.length > 0 ? revoked : credentials;
  if (listed.length === 0) return ['No user, auditor or node has a credential.'];
  const rows = table(
    ['KIND', 'NAME', 'ISSUED', 'BY'],
    listed.map(({ kind, name, issuedAt, by }) => [kind, name, issuedAt, by]),
  );
  if (revoked.length > 0)
    return ['These credentials are revoked. Issue new ones once the cluster runs.', ...rows];
  return [
    'These credentials are in force, even if they were revoked in the period that was lost:',
    ...rows,
    'To revoke them all, run "allot restore --in-place --revoke-credentials" before you start the services.',
  ];
}

function finish(
  { logins, ...restored }: Restored,
  adminSecrets: AdminSecrets,
  options: RestoreFlags,
  next: string,
): void {
  // The private NATS server starts with the logins that it last had, before any service can correct them.
  // A client that it refused meanwhile would take its credential for revoked, and end.
  if (connectionFromEnvironment().natsUrl === undefined) {
    if (existsSync(homeFolder())) rememberIssued(homeFolder(), logins);
  } else if (options.revokeCredentials) {
    restored.warnings.push(
      'Your own NATS server admits the old logins until it is given the output of "allot nats-users", and a reload.',
    );
  }
  show<Success<typeof restored & { adminSecrets: AdminSecrets }>>(
    { ok: true, ...restored, adminSecrets },
    options,
    () => [
      ...credentialLines(restored),
      ...adminLines[adminSecrets],
      `The log goes on from position ${restored.seq}, in epoch ${restored.epoch}. ${next}`,
    ],
  );
}

function restoreCredentialFiles(
  files: Record<string, string>,
  { revokeCredentials }: RestoreOptions,
): AdminSecrets {
  if (!usesHome()) return 'unchanged';
  const home = homeFolder();
  if (!revokeCredentials) {
    writeCredentialFiles(home, files);
    return adminSecretFiles.some((name) => name in files) ? 'restored' : 'unchanged';
  }
  const others = Object.entries(files).filter(([name]) => !adminSecretFiles.includes(name));
  writeCredentialFiles(home, Object.fromEntries(others));
  // The home may be the one that the backup was taken of.
  discardAdminSecrets(home);
  return 'renewed';
}

export async function restore(file: string, options: RestoreFlags): Promise<void> {
  const { credentials, rows } = await readBackup(file);
  const { databaseUrl } = connectionFromEnvironment();
  const into = (url: string): Promise<Restored> => restoreRows(url, rows, options);
  const restored = await (databaseUrl ? into(databaseUrl) : intoHome(into));
  finish(restored, restoreCredentialFiles(credentials, options), options, 'Start the cluster.');
}

export async function restoreInPlace(options: RestoreFlags): Promise<void> {
  finish(
    await raiseStoredEpoch(requireDatabaseUrl(), options),
    'unchanged',
    options,
    'Start the services, if they are stopped.',
  );
}
