import type { Answers, Body } from '#contracts';
import { limits } from '#contracts/wire';
import { defaultLimit, fitting, rankAfter } from '#core/views/page';
import type { ArchiveStore } from './ports';

/** One page of the containers of an app that had been archived by a position, in the order in which they ended. */
export async function listArchivedContainers(
  store: ArchiveStore,
  body: Body<'container.list'>,
  retiredThrough: number,
): Promise<Answers['container.list']> {
  const { app = '', limit = defaultLimit } = body;
  const read = await store.archivedContainersOf({ app }, rankAfter(body), limit + 1);
  const found = read.filter(({ seq }) => seq <= retiredThrough);
  const containers = fitting(found.slice(0, limit), limits.pageBytes);
  return { containers, next: containers.length < found.length ? String(containers.at(-1)!.seq) : undefined };
}
