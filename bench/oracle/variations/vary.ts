import { capacityPrefix } from '#config/yarn/properties';
import type { Random } from '../random';
import type { Original } from './originals';
import { escaped, queueNames, respelt } from './spellings';

export interface Variation {
  text: string;
  /** What was changed, in words. */
  changes: string[];
}

const switches = ['true', 'false'];
const acls = ['ann', 'ann,bo staff', ' staff,ops', '*', 'ann, bo', 'ann,* ops', ' '];
const resources = ['2048 mb, 2 vcores', 'memory-mb=4096, vcores=2', '50%', '40% memory, 60% cpu'];

const queueProperties = {
  'maximum-capacity': ['100', '80', '150', '-1'],
  'minimum-user-limit-percent': ['25', '100'],
  'user-limit-factor': ['2', '0.5', '-1'],
  'user-settings.ann.weight': ['0.5', '1'],
  'maximum-am-resource-percent': ['0.5', '1'],
  'maximum-applications': ['100', '-1'],
  'max-parallel-apps': ['10'],
  'maximum-application-lifetime': ['3600', '-1'],
  'default-application-lifetime': ['600'],
  'maximum-allocation-mb': ['4096'],
  'maximum-allocation': [
    'memory-mb=4096,vcores=2',
    'memory=4G,vcores=2',
    'memory-mb=2G',
    'memory=4096,vcores=2',
  ],
  'ordering-policy': ['fair', 'fifo', 'priority-utilization'],
  'default-application-priority': ['3'],
  'accessible-node-labels': ['*', 'gpu,ssd'],
  'intra-queue-preemption.disable_preemption': switches,
  disable_preemption: switches,
  priority: ['2', '-1'],
  state: ['RUNNING', 'STOPPED'],
  acl_submit_applications: acls,
  acl_administer_queue: acls,
};

const queueElements = {
  weight: ['2', '0.5', '0', '1e-12', '2147483647', '1e10', '3e38'],
  minResources: resources,
  maxResources: resources,
  maxContainerAllocation: resources,
  maxRunningApps: ['10'],
  maxAMShare: ['0.3', '-1'],
  schedulingPolicy: ['fair', 'drf', 'fifo'],
  minSharePreemptionTimeout: ['60'],
  fairSharePreemptionTimeout: ['120'],
  fairSharePreemptionThreshold: ['0.8'],
  allowPreemptionFrom: switches,
  aclSubmitApps: acls,
  aclAdministerApps: acls,
};

function drawn(random: Random, table: Record<string, string[]>): [key: string, value: string] {
  const [key, values] = random.pick(Object.entries(table));
  const value = random.pick(values);
  return [key, random.chance(75) ? respelt(random, value) : value];
}

/** Renames a queue, or sets one property, and says what it did. */
function changeProperties(random: Random, properties: Map<string, string>): string {
  const paths = [...properties.keys()].flatMap(
    (key) =>
      /^(root(\.(?!accessible-node-labels|leaf-queue-template|auto-queue)[^.]+)+)\.capacity$/.exec(
        key,
      )?.[1] ?? [],
  );
  const path = random.pick(paths.length > 0 ? paths : ['root']);
  const [above, own] = [path.slice(0, path.lastIndexOf('.')), path.split('.').at(-1)!];
  const kind = random.between(1, 100);
  if (kind <= 12 && path !== 'root') {
    const name = random.pick(queueNames);
    const renamed = (list: string): string =>
      list.replace(/[^\s,:.]+/g, (word) => (word === own ? name : word));
    for (const [key, value] of [...properties]) {
      if (key === `${above}.queues` || key === 'queue-mappings') properties.set(key, renamed(value));
      if (!key.startsWith(`${path}.`)) continue;
      properties.delete(key);
      properties.set(`${above}.${name}${key.slice(path.length)}`, value);
    }
    return `${path} is named ${JSON.stringify(name)}`;
  }
  const set = (key: string, value: string): string => {
    properties.set(key, value);
    return `${key}=${JSON.stringify(value)}`;
  };
  if (kind <= 18)
    return set(...drawn(random, { 'queue-mappings': [`u:ann:${own},g:ops:${path}`, 'u:%user:%user'] }));
  const [key, value] = kind <= 58 ? random.pick([...properties]) : drawn(random, queueProperties);
  return kind <= 58 ? set(key, respelt(random, value)) : set(`${path}.${key}`, value);
}

function changeAllocations(random: Random, text: string): [text: string, change: string] {
  const kind = random.between(1, 100);
  const values = [...text.matchAll(/(?<=<(\w+)>)[^<]+(?=<\/\1>)|(?<=(create)=")[^"]*/g)];
  if (kind <= 40 && values.length > 0) {
    const { 0: written, 1: element, 2: attribute, index } = random.pick(values);
    const value = respelt(random, written.replaceAll('&#9;', '\t'));
    const changed = text.slice(0, index) + escaped(value) + text.slice(index + written.length);
    return [changed, `${element ?? attribute}=${JSON.stringify(value)}`];
  }
  const queues = [...text.matchAll(/<(queue|pool) name="([^"]*)"([^>]*?)(\/?)>/g)];
  if (queues.length === 0) return [text.replace('</allocations>', '<queue name="a"/>$&'), 'a queue is added'];
  const { 0: whole, 1: tag, 2: own, 3: rest, 4: closed, index } = random.pick(queues);
  const [key, value] = drawn(random, random.chance(25) ? { weight: queueElements.weight } : queueElements);
  const name = kind > 85 ? random.pick(queueNames) : undefined;
  const start = name
    ? `<${tag} name="${escaped(name)}"${rest}${closed}>`
    : `<${tag} name="${own}"${rest}><${key}>${escaped(value)}</${key}>${closed && `</${tag}>`}`;
  const change = name ? `is named ${JSON.stringify(name)}` : `${key}=${JSON.stringify(value)}`;
  return [text.slice(0, index) + start + text.slice(index + whole.length), `${own} ${change}`];
}

export function hadoopFile(properties: Iterable<[string, string]>, prefix = ''): string {
  const lines = [...properties].map(
    ([key, value]) =>
      `<property><name>${escaped(prefix + key)}</name><value>${escaped(value)}</value></property>`,
  );
  return ['<configuration>', ...lines, '</configuration>'].join('\n');
}

/** The file with one or two changes. */
export function vary(random: Random, original: Original): Variation {
  if ('properties' in original) {
    const properties = new Map(original.properties);
    const changes = random.list(1, 2, () => changeProperties(random, properties));
    return { text: hadoopFile(properties, capacityPrefix), changes };
  }
  let text = original.allocations;
  const changes = random.list(1, 2, () => {
    const [changed, change] = changeAllocations(random, text);
    text = changed;
    return change;
  });
  return { text, changes };
}
