import { Refusal, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { isAdmin, isListed } from '#core/cluster/people';
import type { QueueSettings } from '#core/queues/tree';

/** The access lists of a queue and its ancestors, joined. Undefined if none of them has one. */
function listsOn(leaf: QueueSettings | undefined, list: 'submit' | 'administer'): string[] | undefined {
  const [own, above] = [leaf?.written[list], leaf?.parent && listsOn(leaf.parent, list)];
  return own && above ? [...own, ...above] : (own ?? above);
}

export function administers(state: Cluster, user: string, queue: QueueSettings | undefined): boolean {
  return isAdmin(state, user) || isListed(state.config, listsOn(queue, 'administer') ?? [], user);
}

export function maySubmit(state: Cluster, user: string, queue: QueueSettings): boolean {
  const submitters = listsOn(queue, 'submit');
  return !submitters || isListed(state.config, submitters, user) || administers(state, user, queue);
}

export function requireSubmitter(state: Cluster, user: string, leaf: QueueSettings): void {
  if (maySubmit(state, user, leaf)) return;
  throw new Refusal(
    'forbidden',
    `queue: ${quote(user)} may not submit to ${leaf.path}; choose another queue, or have an admin add them to its submit list.`,
  );
}

export function requireAdmin(state: Cluster, user: string, what: string): void {
  if (isAdmin(state, user)) return;
  throw new Refusal(
    'forbidden',
    `Only admins may ${what}, and ${quote(user)} is not among the configuration's admins.`,
  );
}

/** Whether a user may read the whole past. */
export function mayAudit(state: Cluster, user: string): boolean {
  const hasCredential = state.credentials.of({ kind: 'auditor', name: user }) !== undefined;
  return hasCredential || isAdmin(state, user) || isListed(state.config, state.config.auditors, user);
}

export function requireAuditor(state: Cluster, user: string, what: string): void {
  if (mayAudit(state, user)) return;
  throw new Refusal(
    'forbidden',
    `Only admins and auditors may ${what}, and the configuration lists ${quote(user)} as neither.`,
  );
}

export function mayChange(state: Cluster, user: string, owner: string, queue: string): boolean {
  return user === owner || administers(state, user, state.queues.get(queue)?.settings);
}

/** A command runs as whoever submits it, so not even an admin runs another user's app again. */
export function mayRerun(user: string, owner: string): boolean {
  return user === owner;
}

export function requireOwner(
  state: Cluster,
  user: string,
  app: { id: string; user: string; queue: string },
): void {
  if (mayChange(state, user, app.user, app.queue)) return;
  throw new Refusal(
    'forbidden',
    `App ${quote(app.id)} belongs to ${quote(app.user)}; ask its owner, an administrator of its queue or an admin.`,
  );
}
