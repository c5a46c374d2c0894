import type { QueueMapping } from '#contracts';
import { limits, quote } from '#contracts/wire';
import type { DraftSettings } from '../../draft';
import { choice, flag, list, partsOf } from '../forms';
import { capacityPrefix } from '../properties';
import { isUsable } from '../users';
import { jsonMappingsOf } from './json-mappings';
import type { MappingTargets } from './mapping-targets';
import type { CapacityContext } from './queue-properties';

type Parser = (text: string, problems: string[]) => QueueMapping[];

const formatName = `${capacityPrefix}mapping-rule-format`;
const jsonName = `${capacityPrefix}mapping-rule-json`;
const rulesName = 'yarn.scheduler.queue-placement-rules';

const userMappingsOf: Parser = (text, problems) =>
  partsOf(text).flatMap((entry): QueueMapping[] => {
    const [type, source, queue, ...extra] = partsOf(entry, ':');
    if (queue && extra.length === 0 && (type === 'u' || type === 'g')) {
      const match = type === 'g' ? { group: source } : source !== '%user' && { user: source };
      return [{ ...match, queue, otherwise: 'default' }];
    }
    problems.push(`${quote(entry)} must be u:user:queue or g:group:queue, with commas between mappings`);
    return [];
  });

const appMappingsOf: Parser = (text, problems) =>
  partsOf(text).flatMap((entry): QueueMapping[] => {
    const [appName = '', queue, ...extra] = partsOf(entry, ':');
    if (queue && extra.length === 0)
      return [{ ...(!['%application', '*'].includes(appName) && { appName }), queue, otherwise: 'default' }];
    problems.push(`${quote(entry)} must be name:queue, with commas between mappings`);
    return [];
  });

const parsers = {
  legacy: { [`${capacityPrefix}queue-mappings`]: userMappingsOf, [`${rulesName}.app-name`]: appMappingsOf },
  json: { [jsonName]: jsonMappingsOf },
};

function readFrom(
  { properties, findings }: CapacityContext,
  name: string,
  parse: Parser,
  targets: MappingTargets,
): QueueMapping[] {
  const property = properties.trimmed(name);
  if (!property) return [];
  const problems: string[] = [];
  const mappings = parse(property.value, problems).map((mapping): QueueMapping => {
    if (mapping.queue === '%default') return { ...mapping, queue: 'root.default' };
    return mapping.queue && targets.mustExist(mapping.queue) ? { ...mapping, create: false } : mapping;
  });
  for (const { queue, appName = '' } of mappings) {
    // YARN looks for the default queue only when an app needs it.
    const problem = queue === undefined || queue === 'root.default' ? undefined : targets.problemOf(queue);
    if (problem) problems.push(`the target ${quote(queue!)} ${problem}`);
    if (appName.length > limits.nameLength)
      problems.push(`an app's name has at most ${limits.nameLength} characters`);
  }
  for (const problem of problems) findings.problem(property.place, `${name}: ${problem}.`);
  return mappings.filter(({ user, group }) =>
    [user, group].every((who) => who === undefined || isUsable(who, name, property.place, findings)),
  );
}

/** The mappings by user and group come before those by app name. */
export function readMappings(context: CapacityContext, targets: MappingTargets): DraftSettings {
  const { properties, findings } = context;
  const format =
    properties.read(formatName, choice('legacy or json', { legacy: 'legacy', json: 'json' } as const)) ??
    'legacy';
  const other = format === 'json' ? 'legacy' : 'json';
  for (const name of Object.keys(parsers[other])) {
    const place = properties.written(name)?.place;
    if (properties.has(name)) findings.warn(place, `${name} has no effect unless ${formatName} is ${other}.`);
  }
  const file = properties.written(`${jsonName}-file`);
  if (file && format === 'json' && !properties.has(jsonName))
    findings.problem(
      file.place,
      `${file.name} names a file, which is not opened here; put its text in ${jsonName}.`,
    );
  else if (file) findings.warn(file.place, `${file.name} has no effect; only ${jsonName} is read.`);
  for (const rule of properties.read(rulesName, list) ?? []) {
    if (rule !== 'user-group' && rule !== 'app-name')
      findings.warn(
        properties.placeOf(rulesName),
        `${rulesName}: ${quote(rule)} has no effect; write it as mappings.`,
      );
  }
  return {
    mappings: Object.entries(parsers[format]).flatMap(([name, parse]) =>
      readFrom(context, name, parse, targets),
    ),
    mappingsOverride: properties.read(`${capacityPrefix}queue-mappings-override.enable`, flag),
  };
}
