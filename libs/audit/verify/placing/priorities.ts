import type { AppSubmitted, AppUpdated, PriorityGrant, WorkflowPriority } from '#contracts';
import type { InForce } from '../arithmetic/in-force';
import type { KnownQueue } from '../arithmetic/known-queues';

function workflowIn({ config }: InForce, tags: string[] = []): string | undefined {
  const prefix = config.workflowTagPrefix.toLowerCase();
  let workflow = '';
  for (const tag of tags.map((written) => written.toLowerCase()))
    if (tag.startsWith(prefix)) workflow = tag.slice(prefix.length).trim();
  return workflow || undefined;
}

/** The deepest on the leaf's path, and of those the last. One on the root does not count. */
function workflowEntry({ config }: InForce, leaf: string, workflow: string): WorkflowPriority | undefined {
  let deepest: WorkflowPriority | undefined;
  for (const entry of config.workflowPriorities) {
    if (entry.workflow !== workflow || entry.queue === 'root' || !`${leaf}.`.startsWith(`${entry.queue}.`))
      continue;
    if (entry.queue.length >= (deepest?.queue.length ?? 0)) deepest = entry;
  }
  return deepest;
}

/** The first of the user's entries with the highest `max`. */
function aclEntry({ people }: InForce, { rules }: KnownQueue, user: string): PriorityGrant | undefined {
  return rules.priorityAcl?.filter(({ who }) => people.has(who, user)).sort((a, b) => b.max - a.max)[0];
}

function aclBreach(now: InForce, leaf: KnownQueue, user: string, priority: number): string | undefined {
  if (!leaf.rules.priorityAcl?.length || now.people.isAdmin(user)) return undefined;
  if (priority <= (aclEntry(now, leaf, user)?.max ?? -Infinity)) return undefined;
  return `the priorityAcl of ${leaf.path} did not allow ${user} priority ${priority}`;
}

function wantedBy(now: InForce, leaf: KnownQueue, app: AppSubmitted): [priority: number, rule: string] {
  const mapped = app.workflow === undefined ? undefined : workflowEntry(now, leaf.path, app.workflow);
  if (mapped) return [mapped.priority, `workflow on ${mapped.queue}`];
  if (app.askedPriority !== undefined) return [app.askedPriority, 'asked'];
  const ofUser = aclEntry(now, leaf, app.by)?.default;
  return ofUser === undefined ? [leaf.rules.defaultPriority ?? 0, 'queue-default'] : [ofUser, 'acl-default'];
}

export function submittedPriorityBreach(
  now: InForce,
  leaf: KnownQueue,
  app: AppSubmitted,
): string | undefined {
  const workflow = workflowIn(now, app.tags);
  if (app.workflow !== workflow)
    return `its tags give the workflow ${workflow ?? 'none'}, not ${app.workflow ?? 'none'}`;
  const [wanted, source] = wantedBy(now, leaf, app);
  const priority = Math.min(wanted, now.config.maxPriority);
  const rule = source + (priority < wanted ? ', capped' : '');
  if (app.priority !== priority) return `the rules give priority ${priority} (${rule}), not ${app.priority}`;
  const claim = app.priorityRule;
  const claimed =
    claim.rule + ('queue' in claim ? ` on ${claim.queue}` : '') + (claim.capped ? ', capped' : '');
  if (claimed !== rule) return `its priority came from the rule "${rule}", not "${claimed}"`;
  return aclBreach(now, leaf, app.by, priority);
}

/** Workflows and defaults apply only at submission. The ACL is that of the new queue, for whoever asks. */
export function updatedPriorityBreach(
  now: InForce,
  leaf: KnownQueue,
  { by, askedPriority, priority }: AppUpdated,
  before: number,
): string | undefined {
  const due = askedPriority === undefined ? before : Math.min(askedPriority, now.config.maxPriority);
  return priority === due ? aclBreach(now, leaf, by, due) : `the rules give priority ${due}, not ${priority}`;
}
