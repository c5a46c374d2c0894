import type { Cluster } from '#lib/cluster';
import type { Configuration } from '#lib/contracts';
import { Refusal, quote } from '#lib/wire';

function isListed({ groups }: Configuration, entries: string[], user: string): boolean {
  return entries.some((entry) => {
    if (!entry.startsWith('@')) return entry === user;
    const group = entry.slice(1);
    return Object.hasOwn(groups, group) && groups[group]!.includes(user);
  });
}

export function isAdmin({ config }: Cluster, user: string): boolean {
  return user === 'admin' || isListed(config, config.admins, user);
}

export function requireAdmin(state: Cluster, user: string, what: string): void {
  if (isAdmin(state, user)) return;
  throw new Refusal(
    'forbidden',
    `Only admins may ${what}, and ${quote(user)} is not among the configuration's admins.`,
  );
}

export function requireAuditor(state: Cluster, user: string, what: string): void {
  if (isAdmin(state, user) || isListed(state.config, state.config.auditors, user)) return;
  throw new Refusal(
    'forbidden',
    `Only admins and auditors may ${what}, and the configuration lists ${quote(user)} as neither.`,
  );
}

export function requireOwner(state: Cluster, user: string, app: { id: string; user: string }): void {
  if (user === app.user || isAdmin(state, user)) return;
  throw new Refusal(
    'forbidden',
    `App ${quote(app.id)} belongs to ${quote(app.user)}; ask its owner or an admin.`,
  );
}
