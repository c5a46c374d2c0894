import { hashSync } from 'bcryptjs';
import type { Client, Reply } from '#client';
import { requireNatsUrl } from '#client/home/connection';
import { hashOfToken, newSecret } from '#client/home/token';
import { type CredentialKind, type Holder, Refusal, holderOf, inboxPrefixOf, loginOf } from '#contracts/wire';
import { authorizationBlock, userEntry } from '#runtime/nats/authorization';
import { optionsOf, urlFor } from '#runtime/nats/url';
import { whole, withClient } from '../connection/with-client';
import { type OutputOptions, say, show } from '../terminal/output';
import { table } from '../terminal/table';

/** bcrypt's lowest cost. A higher one only slows the guessing of weak passwords, and these are random. */
const bcryptCost = 4;
const chosenPasswordCost = 10;

/** Adds a warning unless the NATS server is known to have taken the change. */
export function withAdvice<Change extends { inForce: boolean; warnings?: string[] }>(reply: Change): Change {
  const advice =
    'NATS has not confirmed this change. A server of your own needs the output of "allot nats-users", and a reload.';
  return reply.inForce ? reply : { ...reply, warnings: [...(reply.warnings ?? []), advice] };
}

function nextStep({ kind, name }: Holder): string {
  if (kind !== 'node')
    return `With that variable set, or after "allot login" with its URL, "allot" and the client speak as ${name}.`;
  return `With that variable set on the machine, run: allot agent --node ${name}${name.endsWith('.') ? 'NAME' : ''}`;
}

export function addCredential(holder: Holder, options: { replace?: boolean } & OutputOptions): Promise<void> {
  return withClient(async (client) => {
    const [password, token] = [newSecret(), newSecret()];
    const reply = await client.call('credential.issue', {
      ...holder,
      passwordHash: hashSync(password, bcryptCost),
      tokenHash: hashOfToken(token),
      replace: options.replace,
    });
    const natsUrl = urlFor(requireNatsUrl(), loginOf(holder), password);
    const inboxPrefix = inboxPrefixOf(holder);
    show({ ...withAdvice(reply), natsUrl, inboxPrefix, token }, options, () => [
      `export ALLOT_NATS_URL='${natsUrl}'`,
      `# ${nextStep(holder)}`,
      `# Any other NATS client also needs the inbox prefix ${inboxPrefix}`,
      `# Token: ${token}`,
      '# These secrets are kept nowhere, and cannot be shown again.',
    ]);
  });
}

export function credentialsOf(client: Client, kind?: CredentialKind): Promise<Reply<'credential.list'>> {
  return whole(client.pages('credential.list', { kind }), 'credentials');
}

export function listCredentials(kind: CredentialKind, options: OutputOptions): Promise<void> {
  return withClient(async (client) => {
    const reply = await credentialsOf(client, kind);
    const rows = reply.credentials.map(({ name, issuedAt, by }) => [name, issuedAt, by]);
    show(reply, options, () =>
      rows.length > 0
        ? table([kind.toUpperCase(), 'ISSUED', 'BY'], rows)
        : [`No ${kind} has a credential. "allot ${kind} add NAME" issues one.`],
    );
  });
}

export function removeCredential(holder: Holder, options: OutputOptions): Promise<void> {
  return withClient(async (client) => {
    const reply = withAdvice(await client.call('credential.revoke', holder));
    show(reply, options, () => [`The credential of ${holder.kind} ${holder.name} is revoked.`]);
  });
}

/** The services' own login is the one that this command was given. */
export function printNatsUsers(): Promise<void> {
  const { user, pass } = optionsOf(requireNatsUrl());
  if (!user || !pass || holderOf(user)) {
    throw new Refusal(
      'invalid',
      'Set ALLOT_NATS_URL to the URL that the services use, with its user and password: the block has to hold that login too.',
    );
  }
  return withClient(async (client) => {
    const { credentials } = await credentialsOf(client);
    const services = JSON.stringify({ user, password: hashSync(pass, chosenPasswordCost) });
    say('# Include this in the configuration of each NATS server, and reload it.');
    say(authorizationBlock([services, ...credentials.map(userEntry)]).trimEnd());
  });
}
