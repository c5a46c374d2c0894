import { pipeline } from 'node:stream/promises';
import type { Response } from 'express';

/** Sends `{"apps": {"app": [...]}}` page by page, so that a long list is never held or encoded whole. */
export async function sendList<Item>(
  response: Response,
  noun: string,
  pages: AsyncGenerator<Item[], void>,
  shape: (item: Item) => object,
): Promise<void> {
  // Read before anything is sent, so that a refusal still gets its status.
  const first = await pages.next();
  async function* pieces(): AsyncGenerator<string, void> {
    yield `{"${noun}s":{"${noun}":[`;
    for (let [page, comma] = [first, '']; !page.done; page = await pages.next()) {
      if (page.value.length === 0) continue;
      yield comma + JSON.stringify(page.value.map(shape)).slice(1, -1);
      comma = ',';
    }
    yield ']}}';
  }
  await pipeline(pieces, response.type('json'));
}
