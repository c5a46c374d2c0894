import type { Chapter, LoggedEvent, StoryNames } from '#contracts';

const maxNames = 1000;
const kindOfField = {
  app: 'app',
  by: 'user',
  user: 'user',
  node: 'node',
  reservation: 'reservation',
} as const;
const kindOfList = { after: 'app', nodes: 'node' } as const;

/** The names in the events that a story has read, so that a page can make links of them. */
export class Names {
  private readonly seen = {
    app: new Set<unknown>(),
    user: new Set<unknown>(),
    node: new Set<unknown>(),
    reservation: new Set<unknown>(),
  };

  note(event: LoggedEvent): void {
    const { starved, donors = [] } = event as { starved?: object; donors?: object[] };
    for (const part of [event, starved ?? {}, ...donors] as Record<string, unknown>[]) {
      for (const [field, kind] of Object.entries(kindOfField)) this.seen[kind].add(part[field]);
      for (const [field, kind] of Object.entries(kindOfList))
        if (Array.isArray(part[field])) for (const name of part[field]) this.seen[kind].add(name);
    }
  }

  /** Those that the sentences use. */
  usedIn(chapters: Chapter[]): StoryNames {
    const words = chapters.flatMap(({ sentences }) =>
      sentences.flatMap(({ text }) => text.split(/[\s,;()']+/)),
    );
    const used = [...new Set(words.flatMap((word) => [word, word.replace(/[.:]$/, '')]))];
    const among = (seen: Set<unknown>): string[] => used.filter((word) => seen.has(word)).slice(0, maxNames);
    const { app, user, node, reservation } = this.seen;
    return { app: among(app), user: among(user), node: among(node), reservation: among(reservation) };
  }
}
