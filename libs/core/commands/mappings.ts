import type { QueueMapping } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { groupsOf } from '#core/cluster/people';
import { type QueueTarget, requireQueueTarget } from './queue-target';

export interface MappingInput {
  user: string;
  appName: string | undefined;
  askedQueue: string | undefined;
}

const defaultQueue = 'root.default';

/** Turns a name into one segment of a queue's path: `ann.lee` becomes `ann_dot_lee`. */
function asSegment(name: string | undefined): string | undefined {
  return name?.replaceAll('.', '_dot_');
}

/** The same, for a queue that may be auto-created: `ann@corp` becomes `ann_corp`. */
function asPlainSegment(name: string | undefined): string | undefined {
  return asSegment(name)?.replace(/[^\w-]/g, '_');
}

/** Fills in the variables of a mapping's queue, such as `%user`. Undefined if one has no value for this app. */
function expand(
  state: Cluster,
  template: string,
  { user, appName }: MappingInput,
  specified: string | undefined,
  segmentOf: typeof asSegment,
): string | undefined {
  const [primary, ...others] = groupsOf(state.config, user).map(segmentOf);
  const values: Record<string, string | undefined> = {
    user: segmentOf(user),
    primary_group: primary,
    secondary_group: others.find((group) => state.queuesByName.has(group!)),
    application: segmentOf(appName),
    // For `root.%specified`, both `ml` and `root.ml` mean `root.ml`.
    specified: template.startsWith('root.%specified') ? specified?.replace(/^root\./, '') : specified,
  };
  let complete = true;
  const name = template.replace(
    /%(user|primary_group|secondary_group|application|specified)/g,
    (_, variable: string) => {
      complete &&= Boolean(values[variable]);
      return values[variable] ?? '';
    },
  );
  return complete ? name : undefined;
}

function matches({ config }: Cluster, mapping: QueueMapping, { user, appName }: MappingInput): boolean {
  return (
    (mapping.user ?? user) === user &&
    (mapping.appName ?? appName) === appName &&
    (mapping.group === undefined || groupsOf(config, user).includes(mapping.group))
  );
}

function refusalBy(place: number, { user }: MappingInput, why: string): Refusal {
  return new Refusal(
    'forbidden',
    `queue: mapping ${place + 1} of the configuration refuses this app of ${quote(user)}${why}`,
  );
}

/** The leaf that one mapping chooses. Undefined if the next mapping is to be tried. */
function applyMapping(
  state: Cluster,
  place: number,
  input: MappingInput,
  specified?: string,
): QueueTarget | undefined {
  const { queue: template, create, createParent, otherwise } = state.config.mappings[place]!;
  if (template === undefined) throw refusalBy(place, input, '; name a queue that an earlier mapping allows.');
  const exact = expand(state, template, input, specified, asSegment);
  const exists = exact !== undefined && (state.queues.has(exact) || state.queuesByName.has(exact));
  const name = exists ? exact : expand(state, template, input, specified, asPlainSegment);
  let problem = `: ${quote(template)} has no value for it.`;
  try {
    if (name !== undefined)
      return requireQueueTarget(
        state,
        name,
        input.user,
        create === false ? 0 : createParent === false ? 1 : Infinity,
      );
  } catch (error) {
    // Only a refusal lets `otherwise` decide. If the user named a queue that exists but is unusable, such as a
    // parent, they are told so.
    if (!(error instanceof Refusal) || (/^(root\.)?%specified$/.test(template) && error.code !== 'not-found'))
      throw error;
    problem = `: ${error.message}`;
  }
  if (otherwise === 'reject') throw refusalBy(place, input, problem);
  return otherwise === 'default' ? requireQueueTarget(state, defaultQueue, input.user) : undefined;
}

/** The leaf for an app, and the index of the mapping that chose it, if one did. */
export function chooseQueue(state: Cluster, input: MappingInput): QueueTarget & { mapping?: number } {
  const { mappings, mappingsOverride } = state.config;
  const { askedQueue } = input;
  const specified = askedQueue === 'default' ? undefined : askedQueue;
  if (specified === undefined || specified === defaultQueue || mappingsOverride) {
    for (const [place, mapping] of mappings.entries()) {
      const target = matches(state, mapping, input)
        ? applyMapping(state, place, input, specified)
        : undefined;
      if (target) return { ...target, mapping: place };
    }
  }
  return requireQueueTarget(state, askedQueue ?? defaultQueue, input.user);
}
