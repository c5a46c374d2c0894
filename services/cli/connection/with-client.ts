import { type Client, connect } from '#client';

/** Long enough for a standby to take over, and short enough for someone who waits at a prompt. */
export const deadlineMs = 12_000;

export async function withClient(use: (client: Client) => Promise<void>): Promise<void> {
  const client = await connect({ deadlineMs });
  try {
    await use(client);
  } finally {
    await client.close();
  }
}

/** The pages of a list as one reply: the last page, with the items of all. */
export async function whole<Field extends string, Page extends Record<Field, unknown[]>>(
  pages: AsyncIterable<Page>,
  field: Field,
): Promise<Page> {
  const all: Page[] = [];
  for await (const page of pages) all.push(page);
  return { ...all.at(-1)!, [field]: all.flatMap((page) => page[field]) };
}
