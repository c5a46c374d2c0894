import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { heapBytes } from '#runtime/replica/heap';
import { Store } from '#runtime/replica/ports';
import { PayloadExtractor } from './payload-extractor';

const cachedBytes = Math.min(128 * 1024 * 1024, Math.floor(heapBytes / 32));
/** Most payloads are short and asked for once, and by size alone half a million of them would stay. */
const cachedPayloads = 10_000;

/** Stands for a stored body that does not match its hash. */
export const altered = Symbol('altered');
type Bodies = Map<string, string | typeof altered>;

/**
 * Reads tasks' payloads for the nodes, and checks each against its hash. All containers of a task share one, so the
 * recent ones that passed are kept.
 */
@Injectable()
export class PayloadCache {
  private readonly bodies = new LRUCache<string, string>({
    max: cachedPayloads,
    maxSize: cachedBytes,
    sizeCalculation: (body): number => 2 * body.length + 100,
  });

  constructor(
    private readonly store: Store,
    private readonly extractor: PayloadExtractor,
  ) {}

  /**
   * Takes each hash with the app that the log gives it to. Gives its own map, since any fetch, this one too, may push
   * bodies out of the cache. A payload that is gone is left out.
   */
  async bodiesOf(apps: Map<string, string>): Promise<Bodies> {
    const found: Bodies = new Map();
    for (const hash of apps.keys()) {
      const body = this.bodies.get(hash);
      if (body !== undefined) found.set(hash, body);
    }
    const missing = [...apps.keys()].filter((hash) => !found.has(hash));
    if (missing.length === 0) return found;
    for (const [hash, body] of await this.store.payloads(missing)) {
      const isTrue = this.extractor.key.matches({ hash, app: apps.get(hash) ?? '', body });
      found.set(hash, isTrue ? body : altered);
      if (isTrue) this.bodies.set(hash, body);
    }
    return found;
  }
}
