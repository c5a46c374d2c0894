import type { Findings } from '../findings';
import { type Properties, type Property, capacityPrefix } from './properties';

/** Properties that bear on scheduling in YARN. Each of these that is not read gets a warning of its own. */
const aboutScheduling =
  /^yarn\.(scheduler|acl|admin|am|cluster|nm|node-labels|resource-types|workflow-id|resourcemanager\.(scheduler|monitor|reservation-system))\b/i;

/** A queue's own keys that have dots. Any other dot means that the key belongs to a child. */
const dottedQueueKey =
  /^(accessible-node-labels|ordering-policy|user-settings|leaf-queue-template|auto-[\w-]+|[\w-]*preemption|multi-node-sorting|schedule-[\w-]+)\./;

const mostNamed = 5;

function queueWarning(name: string, paths: Set<string>): string {
  const steps = name.slice(capacityPrefix.length).split('.');
  let length = 1;
  while (length < steps.length - 1 && paths.has(steps.slice(0, length + 1).join('.'))) length++;
  const [path, key] = [steps.slice(0, length).join('.'), steps.slice(length).join('.')];
  if (!key.includes('.') || dottedQueueKey.test(key))
    return `queue ${path}: ${key} has no effect in this version.`;
  const child = key.slice(0, key.indexOf('.'));
  return `${name} has no effect, because the queue ${path}.${child} is not declared; list it in ${capacityPrefix}${path}.queues.`;
}

function warnOfUnrelated(unrelated: Property[], findings: Findings): void {
  if (unrelated.length === 0) return;
  const names = unrelated.slice(0, mostNamed).map(({ name }) => name);
  const more = unrelated.length > mostNamed ? `, and ${unrelated.length - mostNamed} more` : '';
  findings.warn(
    unrelated[0]?.place,
    `properties that are not about scheduling have no effect here: ${names.join(', ')}${more}.`,
  );
}

/** Warns of every property that no reader asked for. A setting stops warning as soon as it is read. */
export function warnOfUnread(properties: Properties, paths: Set<string>, findings: Findings): void {
  const spellings = new Map(properties.askedNames().map((name) => [name.toLowerCase(), name]));
  const unrelated: Property[] = [];
  for (const property of properties.unread()) {
    const { name, place } = property;
    const proper = spellings.get(name.toLowerCase());
    if (proper)
      findings.warn(place, `${name} has no effect, as letter case counts in YARN; did you mean ${proper}?`);
    else if (name.startsWith(`${capacityPrefix}root.`)) findings.warn(place, queueWarning(name, paths));
    else if (aboutScheduling.test(name)) findings.warn(place, `${name} has no effect in this version.`);
    else unrelated.push(property);
  }
  warnOfUnrelated(unrelated, findings);
}
