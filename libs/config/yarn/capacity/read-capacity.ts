import type { Configuration } from '#contracts';
import { limits } from '#contracts/wire';
import type { DraftSettings, QueueDraft } from '../../draft';
import type { Findings } from '../../validate/findings';
import { inStepsOfMinimum } from '../allocation';
import { choice, countOrUnset, flag, strictInYarn } from '../forms';
import { type Properties, capacityPrefix } from '../properties';
import type { SiteSettings } from '../site';
import type { KnownQueues } from '../unread';
import { isUsable } from '../users';
import { MappingTargets } from './mapping-targets';
import { readMappings } from './mappings';
import { readPreemption } from './preemption';
import { count, parallelApps } from './queue-forms';
import { QueueProperties, type CapacityContext } from './queue-properties';
import { CapacityQueueRules } from './queue-rules';
import { CapacityQueueTree } from './queue-tree';
import { readWorkflowPriorities } from './workflow-priorities';

const calculator = strictInYarn(
  choice<Configuration['counted']>(
    'DefaultResourceCalculator or DominantResourceCalculator, of org.apache.hadoop.yarn.util.resource',
    { DefaultResourceCalculator: 'memory', DominantResourceCalculator: 'all' },
  ),
  /^\s*org\.apache\.hadoop\.yarn\.util\.resource\.(Default|Dominant)ResourceCalculator\s*$/,
  'write the whole name of the class, in its own letter case',
);

/** How CapacityScheduler behaves, where it has no property and the native default differs. */
const behaviour: DraftSettings = {
  atLimit: 'wait',
  taskOrder: 'strict',
  partitionCapacity: 'zero',
  masterLimitOf: 'reach',
  headroom: 'limits',
  holds: { after: 0, counted: true, strictAfter: 30 },
};

/** YARN counts missed offers, and never more than there are nodes, so a delay lasts at most one round of heartbeats. */
function readLocality({ properties, site }: CapacityContext): DraftSettings['locality'] {
  const waitOf = (key: string, standard: number): number =>
    (properties.read(capacityPrefix + key, countOrUnset) ?? standard) > 0 ? site.heartbeatInterval : 0;
  return {
    nodeWait: waitOf('node-locality-delay', 40),
    rackWait: waitOf('rack-locality-additional-delay', -1),
  };
}

function readParallelAppsByUser({ properties, findings }: CapacityContext): Record<string, number> {
  const [prefix, key] = [`${capacityPrefix}user.`, 'max-parallel-apps'];
  const standard = properties.read(prefix + key, count) ?? limits.priority;
  const byUser = new Map(standard < limits.priority ? [['*', standard]] : []);
  for (const rest of properties.keysUnder(prefix).filter((each) => each.endsWith(`.${key}`))) {
    const [user, name] = [rest.slice(0, -key.length - 1), prefix + rest];
    const max = properties.read(name, parallelApps);
    if (max !== undefined && isUsable(user, name, properties.placeOf(name), findings)) byUser.set(user, max);
  }
  return Object.fromEntries(byUser);
}

/** Queues that are set up but never listed would otherwise give way to the built-in one. */
function checkRootIsListed({ properties, findings }: CapacityContext): void {
  const orphan = properties
    .unread()
    .find(({ name }) => name.startsWith(`${capacityPrefix}root.`) && name.endsWith('.capacity'));
  if (orphan)
    findings.problem(orphan.place, `queue root: has no children; list them in ${capacityPrefix}root.queues.`);
  const [key] = properties.keysUnder(capacityPrefix);
  if (!orphan && key !== undefined)
    findings.warn(
      properties.placeOf(capacityPrefix + key),
      `queue root: has no children; YARN would refuse that, so list them in ${capacityPrefix}root.queues.`,
    );
}

/** What CapacityScheduler's properties say, with its defaults for what they leave out. */
export function readCapacity(
  properties: Properties,
  site: SiteSettings,
  findings: Findings,
): { settings: DraftSettings; root: QueueDraft; known: KnownQueues } {
  const context: CapacityContext = {
    properties,
    findings,
    site,
    legacy: properties.read(`${capacityPrefix}legacy-queue-mode.enabled`, flag) ?? true,
    counted: properties.read(`${capacityPrefix}resource-calculator`, calculator) ?? 'memory',
    keys: new Set(),
  };
  const scheduler = new QueueProperties(context, '', [capacityPrefix]);
  const rules = new CapacityQueueRules(scheduler);
  const tree = new CapacityQueueTree(scheduler, rules);
  const root = tree.read();
  if (properties.has(`${capacityPrefix}root.queues`)) rules.idle.warn(context);
  else checkRootIsListed(context);
  if (root.settings.autoCreate && !root.queues.some(({ name }) => name === 'default'))
    findings.warn(
      undefined,
      'queue root: creates queues and has no "default", so an app that names no queue creates root.default, where YARN refuses the app; add a mapping that rejects it to keep that.',
    );
  const settings: DraftSettings = {
    ...behaviour,
    ...(context.legacy && { capacityAboveMax: 'keep' as const }),
    counted: context.counted,
    allocation: inStepsOfMinimum(site.bounds, context.counted),
    locality: readLocality(context),
    preemption: readPreemption(context),
    maxParallelAppsByUser: readParallelAppsByUser(context),
    ...readMappings(context, new MappingTargets(tree.declared)),
    workflowPriorities: readWorkflowPriorities(properties, findings),
  };
  return { settings, root, known: { paths: new Set(tree.declared.keys()), keys: context.keys } };
}
