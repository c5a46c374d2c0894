import { queueNamePattern, quote } from '#contracts/wire';
import { lastSegment } from '#core/queues/tree';
import type { DeclaredCapacityQueue } from './queue-tree';

const variables = /%(user|primary_group|secondary_group|application|specified)/g;

/** Finds the mappings that could never lead to a leaf, which YARN refuses when it loads them. */
export class MappingTargets {
  private readonly pathsByName = new Map<string, string[]>();

  constructor(private readonly declared: ReadonlyMap<string, DeclaredCapacityQueue>) {
    for (const path of declared.keys()) {
      const paths = this.pathsByName.get(lastSegment(path));
      if (paths) paths.push(path);
      else this.pathsByName.set(lastSegment(path), [path]);
    }
  }

  /** YARN creates a queue only under a parent that the target names, and Allot would also do so under root. */
  mustExist(target: string): boolean {
    return this.declared.get('root')!.depth > 0 && !target.includes('.') && !target.includes('%specified');
  }

  /** Completes "the target …". */
  problemOf(target: string): string | undefined {
    const steps = target.split('.');
    if (
      !steps.every(
        (step) => this.pathsByName.has(step) || queueNamePattern.test(step.replace(variables, 'x')),
      )
    )
      return 'is no queue path; it may hold names, dots, %user, %primary_group, %secondary_group, %application and %specified';
    const open = steps.findIndex((step) => step.search(variables) >= 0);
    if (open === 0) return undefined;
    const [first = '', ...rest] = open < 0 ? steps : steps.slice(0, open);
    const starts = first === 'root' ? ['root'] : (this.pathsByName.get(first) ?? []);
    if (starts.length > 1) return `may mean ${starts[0]} or ${starts[1]}; write the full path`;
    let path = starts[0];
    if (path === undefined)
      return `starts with ${quote(first)}, which is no queue; declare it, or write a full path`;
    while (rest.length > 0 && this.declared.has(`${path}.${rest[0]}`)) path = `${path}.${rest.shift()}`;
    const { leaf, depth } = this.declared.get(path)!;
    if (rest.length > depth)
      return `is not declared, and ${path} cannot make it; declare it, or enable auto-creation there`;
    if (rest.length > 0 || leaf === open < 0) return undefined;
    return leaf
      ? `is under ${path}, which is a leaf; enable auto-creation there`
      : 'is a parent; name a leaf';
  }
}
