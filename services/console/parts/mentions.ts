import type { StoryNames } from '#contracts';

export type Kind = keyof StoryNames | 'queue' | 'version' | 'event';

/** A stretch of a sentence. With a `kind` and an `id`, it names something that has a page. */
export interface Piece {
  text: string;
  kind?: Kind;
  id?: string;
}

const name = String.raw`[\w@-]+(?:[.:][\w@-]+)*`;
const tokens = new RegExp(
  [
    // What users wrote stands in quotes, and names nothing.
    String.raw`"(?:[^"\\]|\\.)*"`,
    String.raw`(?<=^Version (?<setIn>\d+) \(position \d+\) last set ).+?(?=, when )`,
    String.raw`\b[Vv]ersion (?<version>\d+)\b`,
    String.raw`\b(?:[Ee]vent|position) (?<event>\d+)\b`,
    `(?<word>${name})`,
  ].join('|'),
  'g',
);

/** The words that come before a name of each kind. */
const cues: Record<keyof StoryNames, RegExp> = {
  app: /\b(?:[Aa]pps?|behind|after|gave|outranked) $/,
  user: /\b(?:[Uu]ser|by|which|when|for) $/,
  node: /\b(?:[Nn]odes?|on|with) $/,
  reservation: /\b[Rr]eservation $/,
};
/** Names are the users' to choose, so an app may be called `was`. */
const plainWord = /^(?:[A-Z]?[a-z]*|[\d.]+)$/;
const smallWords = /^(?:a|an|the|its|was|is|has|had|to|from|in|as|or|and)$/;

function kindOf(word: string, before: string, after: string, names: Partial<StoryNames>): Kind | undefined {
  // What a version changed is a setting, such as `root.train.capacity`.
  if (word.startsWith('root.')) return /\b(?:set|changed|removed) $/.test(before) ? undefined : 'queue';
  const kinds = (Object.keys(cues) as (keyof StoryNames)[]).filter((kind) => names[kind]?.includes(word));
  if (kinds.includes('user') && after.startsWith("'s")) return 'user';
  if (smallWords.test(word) && !/(?:submitted app|'s app|^User) $/.test(before)) return undefined;
  const cued = kinds.find((kind) => cues[kind].test(before));
  return cued ?? (kinds.length === 1 && !plainWord.test(word) ? kinds[0] : undefined);
}

/** Splits a sentence at what it names. The pieces' texts add up to the sentence. */
export function piecesOf(text: string, names: Partial<StoryNames> = {}): Piece[] {
  const pieces: Piece[] = [];
  let done = 0;
  for (const { 0: found, index, groups = {} } of text.matchAll(tokens)) {
    const { setIn, version = setIn, event, word } = groups as Partial<Record<string, string>>;
    const end = index + found.length;
    const numbered = version ? 'version' : event ? 'event' : undefined;
    const kind = word ? kindOf(word, text.slice(0, index), text.slice(end), names) : numbered;
    if (!kind) continue;
    pieces.push({ text: text.slice(done, index) }, { text: found, kind, id: word ?? version ?? event });
    done = end;
  }
  return [...pieces, { text: text.slice(done) }];
}
