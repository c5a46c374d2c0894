import { existsSync, rmSync } from 'node:fs';
import { connect } from '#client';
import {
  type FoundUrl,
  connectionFile,
  connectionFromEnvironment,
  findNatsUrl,
} from '#client/home/connection';
import { homeFolder } from '#client/home/folder';
import { loginFile } from '#client/home/login';
import { type CredentialKind, Refusal } from '#contracts/wire';
import { createHome } from '#os/folder-lock';
import { holderOfUrl, optionsOf } from '#runtime/nats/url';
import { deadlineMs } from '../connection/with-client';
import { writePrivateFile } from '../local-stack/private-file';
import { type OutputOptions, show } from '../terminal/output';
import { loginUrlIn, readCredential } from './login-url';

interface Identity {
  ok: true;
  seq: number;
  user: string;
  admin: boolean;
  /** Absent unless Allot issued the URL. */
  credential?: CredentialKind;
  servers: string[];
  source: 'variable' | 'file';
  file?: string;
  warnings?: string[];
}

/** Throws unless the cluster answers to this URL. */
async function identify({ url, file }: FoundUrl, user?: string): Promise<Identity> {
  const client = await connect({ natsUrl: url, user, deadlineMs });
  try {
    const { seq } = await client.call('cluster.get');
    // The services know who is an admin, so this tries what only an admin may.
    const admin = await client.call('credential.list', { limit: 1 }).then(
      () => true,
      (error: unknown) => {
        if (error instanceof Refusal && error.code === 'forbidden') return false;
        throw error;
      },
    );
    const servers = [optionsOf(url).servers ?? []].flat();
    const source = file ? 'file' : 'variable';
    return {
      ok: true,
      seq,
      user: client.user,
      admin,
      credential: holderOfUrl(url)?.kind,
      servers,
      source,
      file,
    };
  } finally {
    await client.close();
  }
}

function describe({ user, admin, credential, servers }: Identity): string {
  const role = admin ? 'an admin' : credential === 'auditor' ? 'an auditor, not an admin' : 'not an admin';
  return `${user} (${role}) at ${servers.join(', ')}`;
}

/** Warnings about the variables that count for more than a saved login. */
function overrides(user?: string): string[] | undefined {
  const named = process.env.ALLOT_USER;
  const variables = [
    ...(connectionFromEnvironment().natsUrl ? ['ALLOT_NATS_URL'] : []),
    ...(user && named && named !== user ? ['ALLOT_USER'] : []),
  ];
  if (variables.length === 0) return undefined;
  return variables.map((name) => `${name} is set, and commands use it until you unset it.`);
}

export async function logIn(given: string | undefined, options: OutputOptions): Promise<void> {
  if (existsSync(connectionFile())) {
    throw new Refusal(
      'conflict',
      `${homeFolder()} has a cluster of its own, which commands use. Stop "allot up", or set ALLOT_HOME to another ` +
        `folder. If that cluster no longer runs, remove ${connectionFile()}.`,
    );
  }
  const url = loginUrlIn(given === undefined || given === '-' ? await readCredential() : given);
  const file = loginFile();
  const identity = await identify({ url, file }, holderOfUrl(url)?.name);
  createHome(homeFolder());
  writePrivateFile(file, `${JSON.stringify({ natsUrl: url }, null, 2)}\n`);
  show({ ...identity, warnings: overrides(identity.user) }, options, () => [
    `Logged in as ${describe(identity)}.`,
    `The credential is in ${file}, which only you can read.`,
  ]);
}

export async function whoAmI(options: OutputOptions): Promise<void> {
  const found = findNatsUrl();
  const origin = found.file ?? 'ALLOT_NATS_URL';
  const identity = await identify(found).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(error.code, `${error.message} The URL is from ${origin}.`);
  });
  show(identity, options, () => [`${describe(identity)}, from ${origin}`]);
}

export function logOut(options: OutputOptions): void {
  const file = loginFile();
  const removed = existsSync(file);
  rmSync(file, { force: true });
  show({ ok: true, removed, warnings: overrides() }, options, () => [
    removed
      ? 'Logged out. The credential stays valid until an admin revokes it.'
      : `No login is saved in ${homeFolder()}.`,
  ]);
}
