import { type Holder, inboxPrefixOf, loginOf, subjectPrefixes, subjects } from '#contracts/wire';

export type Issued = Holder & { passwordHash: string };

interface Permissions {
  publish: string[];
  subscribe: string[];
}

function nodePermissions(name: string): Permissions {
  const node = name.endsWith('.') ? `${name}>` : name;
  // An agent also asks on its own output subject, to find out whether the node has another.
  const output = [subjects.output(node), subjects.answer(subjects.output(node), '*')];
  return {
    publish: [subjects.heartbeat(node), subjects.report(node), ...output],
    subscribe: [subjects.wake(node), ...output],
  };
}

/** A call or an event's type is always two tokens, so `*.*.a` does not reach the user `a.b`, nor `b.a`. */
function ownSubjects({ kind, name }: Holder): Permissions {
  if (kind === 'node') return nodePermissions(name);
  if (kind === 'user')
    return {
      publish: [subjects.call('*.*', name)],
      subscribe: [subjects.event('*.*', name), subjects.cluster('>')],
    };
  return {
    publish: ['audit.*', 'cluster.get', 'event.read'].map((call) => subjects.call(call, name)),
    subscribe: [`${subjectPrefixes.events}>`, `${subjectPrefixes.event}>`, subjects.cluster('>')],
  };
}

/** One entry of `users` in a NATS server's configuration. */
export function userEntry(credential: Issued): string {
  const { publish, subscribe } = ownSubjects(credential);
  const permissions = {
    publish: { allow: publish },
    subscribe: { allow: [...subscribe, `${inboxPrefixOf(credential)}.>`] },
  };
  return JSON.stringify({ user: loginOf(credential), password: credential.passwordHash, permissions });
}

export function authorizationBlock(entries: string[]): string {
  return `authorization {
  # The default of 2 s is too short for a client that starts on a loaded machine.
  timeout: 10
  users: [
${entries.map((entry) => `    ${entry}`).join('\n')}
  ]
}
`;
}
