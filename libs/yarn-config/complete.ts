import {
  type Amounts,
  type Configuration,
  type QueueConfiguration,
  type WorkflowPriority,
  builtInConfiguration,
} from '#lib/contracts';
import { limits, quote } from '#lib/wire';
import { type Draft, type QueueDraft, overlay } from './draft';
import type { Findings } from './findings';
import { checkSiblingShares } from './sibling-shares';

/** Each name once: the leading ones in their order, then the others sorted. */
function ordered(names: string[], leading: string[] = []): string[] {
  const present = new Set(names);
  return [...new Set([...leading.filter((name) => present.has(name)), ...[...present].sort()])];
}

function orderedAmounts(amounts: Amounts): Amounts {
  const kinds = ordered(Object.keys(amounts), ['memory', 'vcores']);
  return Object.fromEntries(kinds.map((kind) => [kind, amounts[kind] ?? 0]));
}

function orderedGroups(groups: Configuration['groups']): Configuration['groups'] {
  const entries = ordered(Object.keys(groups)).map((group) => [group, ordered(groups[group] ?? [])] as const);
  return Object.fromEntries(entries.filter(([, members]) => members.length > 0));
}

function completeQueue(
  draft: QueueDraft,
  path: string,
  paths: Set<string>,
  findings: Findings,
): QueueConfiguration {
  paths.add(path);
  const { capacity = { weight: 1 }, max = { percent: 100 }, defaultPriority = 0, ...rules } = draft.settings;
  const queues = draft.queues.map((child) => completeQueue(child, `${path}.${child.name}`, paths, findings));
  if (queues.length > 0) {
    const shares = queues.map((child) => child.capacity);
    checkSiblingShares(shares, path, draft.queuesPlace, findings);
    if (defaultPriority !== 0) {
      findings.warn(
        draft.queuesPlace,
        `queue ${path}: a default priority is not inherited; set it on the leaves.`,
      );
    }
  }
  return {
    name: draft.name,
    capacity,
    max,
    ...(defaultPriority !== 0 && { defaultPriority }),
    ...rules,
    queues,
  };
}

function completeTree(draft: QueueDraft, paths: Set<string>, findings: Findings): QueueConfiguration {
  const { capacity, queues: builtInQueues } = builtInConfiguration.root;
  const queues =
    draft.queues.length > 0
      ? draft.queues
      : builtInQueues.map(({ name }) => ({ name, settings: {}, queues: [] }));
  const root = completeQueue(
    { ...draft, settings: { ...draft.settings, capacity }, queues },
    'root',
    paths,
    findings,
  );
  if (paths.size > limits.queues) {
    findings.problem(draft.queuesPlace, `there are ${paths.size} queues; keep to ${limits.queues}.`);
  }
  return root;
}

function completeWorkflowPriorities(
  draft: Draft,
  paths: Set<string>,
  findings: Findings,
): WorkflowPriority[] {
  const byKey = new Map<string, WorkflowPriority>();
  for (const { workflow: written, queue, priority, place } of draft.settings.workflowPriorities ?? []) {
    const workflow = written.toLowerCase();
    const subject = `the priority of workflow ${quote(workflow)} in ${quote(queue)}`;
    if (queue === 'root' || !paths.has(queue)) {
      findings.warn(place, `${subject} has no effect; give the full path of a declared queue below root.`);
      continue;
    }
    const key = `${workflow} ${queue}`;
    if (byKey.has(key)) findings.warn(place, `${subject} is given again, and the last one counts.`);
    byKey.set(key, { workflow, queue, priority });
  }
  return [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, mapping]) => mapping);
}

function checkAllocation(allocation: Configuration['allocation'], draft: Draft, findings: Findings): void {
  const minimum = new Map(Object.entries(allocation.minimum));
  for (const [kind, most] of Object.entries(allocation.maximum)) {
    const least = minimum.get(kind) ?? 0;
    if (least <= most) continue;
    findings.problem(
      draft.places.get(`allocation.minimum.${kind}`) ?? draft.places.get(`allocation.maximum.${kind}`),
      `the minimum allocation of ${kind}, ${least}, is above the maximum, ${most}; lower the one or raise the other.`,
    );
  }
}

/**
 * Fills in the native defaults and runs the checks that span settings. Whatever has no order of its own is
 * sorted, so that the same meaning always gives the same JSON text.
 */
export function complete(draft: Draft, findings: Findings): Configuration {
  const filled = overlay(builtInConfiguration, draft.settings);
  const allocation = {
    minimum: orderedAmounts(filled.allocation.minimum),
    increment: orderedAmounts(filled.allocation.increment),
    maximum: orderedAmounts(filled.allocation.maximum),
  };
  checkAllocation(allocation, draft, findings);
  const paths = new Set<string>();
  const root = completeTree(draft.root, paths, findings);
  return {
    ...filled,
    devices: ordered(filled.devices, builtInConfiguration.devices),
    allocation,
    admins: ordered(filled.admins),
    auditors: ordered(filled.auditors),
    groups: orderedGroups(filled.groups),
    workflowPriorities: completeWorkflowPriorities(draft, paths, findings),
    retention: { ...filled.retention },
    root,
  };
}
