import type { Configuration, QueueConfiguration, QueueTemplate } from '#contracts';

export interface KnownQueue {
  path: string;
  name: string;
  parent: KnownQueue | undefined;
  rules: QueueTemplate;
  leaf: boolean;
  children: number;
}

/** The queues that exist: those that the configuration declares, and those that were auto-created. */
export class KnownQueues {
  readonly byPath = new Map<string, KnownQueue>();
  /** By the last segment of their paths. */
  readonly byName = new Map<string, Set<KnownQueue>>();
  /** Whether each was created as a leaf. Parents come before their children. */
  readonly created = new Map<string, boolean>();

  constructor(config: Configuration) {
    this.configure(config);
  }

  /** An auto-created queue stays unless its path is now declared, or its parent no longer creates queues. */
  configure({ root }: Configuration): void {
    const earlier = [...this.created];
    for (const map of [this.byPath, this.byName, this.created]) map.clear();
    this.declare(root, undefined);
    for (const [path, leaf] of earlier) this.create(path, leaf);
  }

  create(path: string, leaf: boolean): void {
    const dot = path.lastIndexOf('.');
    const parent = this.byPath.get(path.slice(0, dot));
    const autoCreate = parent?.rules.autoCreate;
    if (!autoCreate || this.byPath.has(path)) return;
    this.add(path.slice(dot + 1), parent, leaf ? autoCreate.leaf : { autoCreate, ...autoCreate.parent });
    this.created.set(path, leaf);
  }

  remove(path: string): void {
    if (!this.created.delete(path)) return;
    const queue = this.byPath.get(path)!;
    const namesakes = this.byName.get(queue.name)!;
    namesakes.delete(queue);
    if (namesakes.size === 0) this.byName.delete(queue.name);
    this.byPath.delete(path);
    queue.parent!.children--;
  }

  private declare(written: QueueConfiguration, parent: KnownQueue | undefined): void {
    const queue = this.add(written.name, parent, written);
    for (const child of written.queues) this.declare(child, queue);
  }

  private add(name: string, parent: KnownQueue | undefined, rules: QueueTemplate): KnownQueue {
    const path = parent ? `${parent.path}.${name}` : name;
    const leaf = parent !== undefined && !rules.parent && !rules.autoCreate;
    const queue = { path, name, parent, rules, leaf, children: 0 };
    this.byPath.set(path, queue);
    this.byName.set(name, (this.byName.get(name) ?? new Set<KnownQueue>()).add(queue));
    if (parent) {
      parent.children++;
      parent.leaf = false;
    }
    return queue;
  }
}
