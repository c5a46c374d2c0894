import type { Cluster, Queue } from '#lib/cluster';
import type { Configuration, PriorityRule, WorkflowPriority } from '#lib/contracts';

/** Tags are matched in any letter case, and the last one that names a workflow wins. */
export function workflowOf({ workflowTagPrefix }: Configuration, tags: string[] = []): string | undefined {
  const prefix = workflowTagPrefix.toLowerCase();
  const named = tags.map((tag) => tag.toLowerCase()).findLast((tag) => tag.startsWith(prefix));
  return named?.slice(prefix.length).trim() || undefined;
}

/** The mapping on the nearest queue. The root is never consulted. */
function nearestMapping(config: Configuration, leaf: Queue, workflow: string): WorkflowPriority | undefined {
  const mappings = config.workflowPriorities.filter((mapping) => mapping.workflow === workflow);
  for (let queue = leaf; queue.parent; queue = queue.parent) {
    const mapping = mappings.findLast((candidate) => candidate.queue === queue.path);
    if (mapping) return mapping;
  }
  return undefined;
}

/** A workflow's mapping replaces even a priority that was asked for, up or down. */
export function choosePriority(
  { config }: Cluster,
  leaf: Queue,
  asked: number | undefined,
  workflow: string | undefined,
): { priority: number; rule: PriorityRule } {
  const mapping = workflow === undefined ? undefined : nearestMapping(config, leaf, workflow);
  const priority = mapping?.priority ?? asked ?? leaf.settings.written.defaultPriority ?? 0;
  const rule: PriorityRule = mapping
    ? { rule: 'workflow', queue: mapping.queue }
    : { rule: asked === undefined ? 'queue-default' : 'asked' };
  if (priority <= config.maxPriority) return { priority, rule };
  return { priority: config.maxPriority, rule: { ...rule, capped: true } };
}
