import { type ReactNode, useId } from 'react';
import {
  type CredentialKind,
  type Holder,
  credentialKinds,
  inboxPrefixOf,
  loginOf,
  withLogin,
} from '#contracts/wire';
import { call } from '../../data/api';
import { type Rights, useRights } from '../../data/rights';
import type { Done } from '../../data/steps';
import { Action, Actions, type Plan } from '../../parts/action';
import type { Field } from '../../parts/action-fields';
import { type Secrets, newSecrets } from './secrets';

const powers: Record<CredentialKind, string> = {
  user: 'can act and run commands under that name, with all that the configuration allows it',
  auditor: "can read the whole log and everybody's past, and change nothing",
  node: 'can join as that node, and sees the commands and variables of what is placed on it',
};

function Secret({ label, value }: { label: string; value: string }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input
        id={id}
        readOnly
        autoComplete="off"
        spellCheck={false}
        value={value}
        onFocus={({ target }) => target.select()}
      />
    </div>
  );
}

function Issued({
  holder,
  secrets,
  natsUrl,
}: {
  holder: Holder;
  secrets: Secrets;
  natsUrl: string;
}): ReactNode {
  const { kind, name } = holder;
  return (
    <div className="says">
      <strong>Copy these now. They are kept nowhere, and cannot be shown again.</strong>
      <Secret
        label={kind === 'node' ? 'ALLOT_NATS_URL, for "allot agent"' : 'URL, for "allot login"'}
        value={withLogin(natsUrl, loginOf(holder), secrets.password)}
      />
      {kind !== 'node' && <Secret label="Token, for this console and HTTP" value={secrets.token} />}
      <p className="muted">
        They are those of {kind} {name}. Any other NATS client also needs the inbox prefix{' '}
        {inboxPrefixOf(holder)}
      </p>
    </div>
  );
}

function warningsOf({ inForce, warnings = [] }: { inForce: boolean; warnings?: string[] }): string[] {
  const advice =
    'NATS has not confirmed this change. A server of your own needs the output of "allot nats-users", and a reload.';
  return inForce ? warnings : [...warnings, advice];
}

/** The gateway knows only its own way to NATS, which may be a name within its network. */
function addressField({ natsUrl }: Rights): Field {
  return {
    name: 'natsUrl',
    label: 'NATS address',
    hint: "Goes into the holder's URL. Change it if they reach NATS by another name than the gateway does",
    initial: natsUrl,
    required: true,
  };
}

function planIssue(holder: Holder, natsUrl = '', replacing?: string): Plan {
  if (!/^(nats|tls):\/\/[^\s@]+$/.test(natsUrl))
    throw new Error('natsUrl: must be like tls://head.example.org:4222, with no user or password.');
  // Made once, since only the same hashes count as a repeat.
  let secrets: Secrets | undefined;
  async function run(signal: AbortSignal): Promise<Done> {
    secrets ??= newSecrets();
    const reply = await call(
      'credential.issue',
      { ...holder, ...secrets.hashes, replace: replacing !== undefined },
      signal,
    );
    return {
      text: <Issued holder={holder} secrets={secrets} natsUrl={natsUrl} />,
      warnings: warningsOf(reply),
    };
  }
  return {
    says: (
      <>
        <p>
          This issues a credential to {holder.kind} {holder.name}, and shows its secrets once. Whoever has
          them {powers[holder.kind]}. {replacing}
        </p>
        {/:\/\/(127\.|localhost\b|\[::1\])/.test(natsUrl) && (
          <p className="banner">
            That address works only on the cluster's own machine. <code>allot up --listen HOST</code> opens
            NATS to others.
          </p>
        )}
      </>
    ),
    steps: [{ run }],
  };
}

export function IssueCredential(): ReactNode {
  const rights = useRights();
  return (
    <Action
      label="Issue"
      title="Issue a credential"
      primary
      allowed={rights.admin}
      fields={[
        { name: 'kind', label: 'Kind', options: credentialKinds.map((kind) => [kind, kind]) },
        { name: 'name', label: 'Name', hint: 'For nodes, "east." is all whose id starts so', required: true },
        addressField(rights),
      ]}
      plan={({ kind, name, natsUrl }) =>
        name
          ? planIssue({ kind: kind as CredentialKind, name }, natsUrl)
          : { says: 'Name the holder.', steps: [] }
      }
    />
  );
}

export function CredentialActions({ holder: { kind, name } }: { holder: Holder }): ReactNode {
  const rights = useRights();
  const own =
    kind === rights.kind && name === rights.user ? ' If you signed in with it, you are signed out.' : '';
  const left = {
    user: ' Their apps run on.',
    auditor: '',
    node: ' A node that used it is lost, with its containers, unless it gets a new one in time.',
  };
  const ending = `stops working at once, and its connections are cut.${left[kind]}${own}`;
  async function revoke(signal: AbortSignal): Promise<Done> {
    const reply = await call('credential.revoke', { kind, name }, signal);
    return { text: `The credential of ${kind} ${name} is revoked.`, warnings: warningsOf(reply) };
  }
  return (
    <Actions>
      <Action
        label="Revoke"
        title={`Revoke the credential of ${name}`}
        danger
        allowed={rights.admin}
        plan={() => ({ says: `The credential of ${kind} ${name} ${ending}`, steps: [{ run: revoke }] })}
      />
      <Action
        label="Replace"
        title={`Replace the credential of ${name}`}
        danger
        allowed={rights.admin}
        fields={[addressField(rights)]}
        plan={({ natsUrl }) => planIssue({ kind, name }, natsUrl, `The present one ${ending}`)}
      />
    </Actions>
  );
}
