import type { Configuration, QueueConfiguration, QueueTemplate } from '#contracts';

export interface Level {
  path: string;
  rules: QueueTemplate;
}

/** The configured rules of each queue from the root to a leaf. An auto-created queue has those of its template. */
export function queuesDownTo({ root }: Configuration, leaf: string): Level[] {
  const levels: Level[] = [{ path: 'root', rules: root }];
  const names = leaf.split('.').slice(1);
  let written: QueueConfiguration | undefined = root;
  for (const [place, name] of names.entries()) {
    const { path, rules: above } = levels.at(-1)!;
    const { autoCreate } = above;
    written = written?.queues.find((child) => child.name === name);
    const template = place === names.length - 1 ? autoCreate?.leaf : { autoCreate, ...autoCreate?.parent };
    levels.push({ path: `${path}.${name}`, rules: written ?? template ?? {} });
  }
  return levels;
}

/** An inherited setting, from the lowest of the levels that has it. */
export function settingOf<Key extends keyof QueueTemplate>(
  levels: Level[],
  key: Key,
): QueueTemplate[Key] | undefined {
  return levels.findLast(({ rules }) => rules[key] !== undefined)?.rules[key];
}
