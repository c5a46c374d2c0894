import { limits } from '#lib/wire';
import type { Draft, DraftSettings } from '../draft';
import type { Findings } from '../findings';
import { readAllocation } from './allocation';
import { lowerCaseText, wholeNumber } from './forms';
import { type Properties, capacityPrefix } from './properties';
import { QueueTree } from './queue-tree';
import { warnOfUnread } from './unread';
import { readAdmins, readGroups } from './users';
import { readWorkflowPriorities } from './workflow-priorities';

const expiryMs = wholeNumber(100, limits.durationSeconds * 1000);

/** Queues that are set up but never listed would otherwise give way to the built-in one. */
function checkRootIsListed(properties: Properties, findings: Findings): void {
  const orphan = properties
    .unread()
    .find(({ name }) => name.startsWith(`${capacityPrefix}root.`) && name.endsWith('.capacity'));
  if (orphan)
    findings.problem(orphan.place, `queue root: has no children; list them in ${capacityPrefix}root.queues.`);
}

/** What Hadoop's properties say, with YARN's defaults for what they leave out. */
export function readHadoop(properties: Properties, findings: Findings): Draft {
  const places: Draft['places'] = new Map();
  const settings: DraftSettings = {
    ...readAllocation(properties, places),
    maxPriority:
      properties.read('yarn.cluster.max-application-priority', wholeNumber(0, limits.priority)) ?? 0,
    nodeExpiry: (properties.read('yarn.nm.liveness-monitor.expiry-interval-ms', expiryMs) ?? 600_000) / 1000,
    admins: readAdmins(properties, findings),
    groups: readGroups(properties, findings),
    workflowTagPrefix: properties.read('yarn.workflow-id.tag-prefix', lowerCaseText),
    workflowPriorities: readWorkflowPriorities(properties, findings),
  };
  const tree = new QueueTree(properties, findings);
  const root = tree.read();
  if (!root.queuesPlace) checkRootIsListed(properties, findings);
  warnOfUnread(properties, tree.paths, findings);
  return { settings, places, root };
}
