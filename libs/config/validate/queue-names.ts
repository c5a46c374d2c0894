import { limits, quote } from '#contracts/wire';

/** Of a queue that the configuration declares. One that an app creates keeps to `queueNamePattern`. */
export const declaredNamePattern = /^(?!\s|<<$)[^.\p{Cc}\p{Cf}\p{Zl}\p{Zp}]+(?<!\s)$/u;
export const declaredNameRule = `use 1 to ${limits.nameLength} characters, with no dots, control characters or spaces at the ends`;

export function isQueueName(name: string): boolean {
  return name.length <= limits.nameLength && declaredNamePattern.test(name);
}

/** What is wrong with a queue of this name under this parent, if anything. */
export function queueNameProblem(parentPath: string, name: string): string | undefined {
  if (name === '<<') return `queue ${parentPath}: "<<" is YAML's merge key; give the queue another name.`;
  if (!isQueueName(name))
    return `queue ${parentPath}: ${quote(name)} cannot name a queue; ${declaredNameRule}, and nest queues to make a path.`;
  if (parentPath.split('.').length > limits.queueDepth) {
    return `queue ${parentPath}.${name}: is over ${limits.queueDepth} levels below root; flatten the tree.`;
  }
  return undefined;
}
