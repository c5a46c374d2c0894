export const credentialKinds = ['user', 'auditor', 'node'] as const;
export type CredentialKind = (typeof credentialKinds)[number];

/** Whom a credential is for. A node's name that ends in a dot stands for every node whose id starts so. */
export interface Holder {
  kind: CredentialKind;
  name: string;
}

/** The holder's user name in NATS. No name holds a tilde, so no two holders share one. */
export function loginOf({ kind, name }: Holder): string {
  return `${kind}~${name}`;
}

/** Puts a login into a NATS URL that has none. */
export function withLogin(url: string, login: string, password: string): string {
  return url.replace('://', () => `://${login.replace(/[:@]/g, encodeURIComponent)}:${password}@`);
}

/** Undefined for a login that Allot did not issue. */
export function holderOf(login: string): Holder | undefined {
  const kind = credentialKinds.find((one) => login.startsWith(`${one}~`));
  return kind && { kind, name: login.slice(kind.length + 1) };
}

/** The login is one token of the subject, or the inbox of `a` would hold that of `a.b`. */
export function inboxPrefixOf(holder: Holder): string {
  return `_INBOX.${loginOf(holder).replaceAll('.', '~')}`;
}
