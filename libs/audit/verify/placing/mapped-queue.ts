import type { AppSubmitted, QueueMapping } from '#contracts';
import type { InForce } from '../arithmetic/in-force';
import { type Destination, type NoDestination, destinationOf } from './queue-names';

/** Where an app belongs, and by which mapping. Undefined if it must be refused. */
export type Placing = (Destination & { mapping?: number }) | undefined;

/** How a name becomes a segment of a path. */
type Spelling = (name: string) => string;

const exact: Spelling = (name) => name.replaceAll('.', '_dot_');
const plain: Spelling = (name) => exact(name).replace(/[^\w-]/g, '_');
const variables = /%(user|primary_group|secondary_group|application|specified)/;

/** Undefined if a variable has no value for this app. */
function filledIn(now: InForce, template: string, app: AppSubmitted, spell: Spelling): string | undefined {
  const valueOf = (variable: string): string | undefined => {
    if (variable === 'user') return spell(app.by);
    if (variable === 'application') return spell(app.name ?? '');
    if (variable === 'specified') {
      if (app.askedQueue === 'default') return undefined;
      return template.startsWith('root.%specified') ? app.askedQueue?.replace(/^root\./, '') : app.askedQueue;
    }
    const groups = now.people.groupsOf(app.by).map(spell);
    return variable === 'primary_group'
      ? groups[0]
      : groups.slice(1).find((name) => now.queues.byName.has(name));
  };
  const parts = template
    .split(variables)
    .map((part, at) => (at % 2 === 0 ? part : valueOf(part) || undefined));
  return parts.includes(undefined) ? undefined : parts.join('');
}

function targetOf(
  now: InForce,
  { queue, create, createParent }: QueueMapping,
  app: AppSubmitted,
  plainOnly: boolean,
): Destination | NoDestination {
  const { queues } = now;
  let name = plainOnly ? undefined : filledIn(now, queue!, app, exact);
  if (name === undefined || !(queues.byPath.has(name) || queues.byName.has(name)))
    name = filledIn(now, queue!, app, plain);
  if (name === undefined) return 'absent';
  return destinationOf(queues, name, create === false ? 0 : createParent === false ? 1 : Infinity);
}

function concerns({ people }: InForce, { user, appName, group }: QueueMapping, app: AppSubmitted): boolean {
  if (user !== undefined && user !== app.by) return false;
  if (appName !== undefined && appName !== app.name) return false;
  return group === undefined || people.groupsOf(app.by).includes(group);
}

function placed(found: Destination | NoDestination, mapping?: number): Placing {
  return typeof found === 'string' ? undefined : { path: found.path, missing: found.missing, mapping };
}

/** With `plainOnly`, as in the first release, `ann@corp` is `ann_corp` even if a queue has its exact name. */
export function mappedQueue(now: InForce, app: AppSubmitted, plainOnly = false): Placing {
  const { mappings, mappingsOverride } = now.config;
  const asked = app.askedQueue ?? 'root.default';
  const applying = mappingsOverride || asked === 'default' || asked === 'root.default' ? mappings : [];
  for (const [index, mapping] of applying.entries()) {
    if (!concerns(now, mapping, app)) continue;
    if (mapping.queue === undefined) return undefined;
    const found = targetOf(now, mapping, app, plainOnly);
    if (typeof found !== 'string') return placed(found, index);
    const isUsersChoice = mapping.queue === '%specified' || mapping.queue === 'root.%specified';
    if (mapping.otherwise === 'reject' || (isUsersChoice && found === 'unusable')) return undefined;
    if (mapping.otherwise === 'default') return placed(destinationOf(now.queues, 'root.default'), index);
  }
  return placed(destinationOf(now.queues, asked));
}
