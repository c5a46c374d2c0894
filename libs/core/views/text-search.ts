/** Each character as itself, in either letter case. JavaScript and Postgres read the pattern alike, whatever the locale. */
export function patternOf(word: string): string {
  const piece = (character: string): string => {
    const cases = new Set([character, character.toLowerCase(), character.toUpperCase()]);
    const single = [...cases].filter((one) => [...one].length === 1);
    if (single.length > 1) return `[${single.join('')}]`;
    const code = character.codePointAt(0)!;
    return code < 128 ? `\\u${code.toString(16).padStart(4, '0')}` : character;
  };
  return [...word].map(piece).join('');
}

export const wordsOf = (search = ''): string[] => [...new Set(search.split(/\s+/).filter(Boolean))];

function occursIn(pattern: RegExp, value: unknown): boolean {
  if (typeof value === 'string' || typeof value === 'number') return pattern.test(String(value));
  if (typeof value !== 'object' || value === null) return false;
  return (Array.isArray(value) ? value : Object.values(value)).some((inner) => occursIn(pattern, inner));
}

/** Tests whether each word of a search occurs in some text or number within a value. */
export function hasWords(search: string | undefined): (value: unknown) => boolean {
  const patterns = wordsOf(search).map((word) => new RegExp(patternOf(word), 'u'));
  return (value) => patterns.every((pattern) => occursIn(pattern, value));
}
