import { diffArrays } from 'diff';

const timeoutMs = 1000;

/** Replaces the base's lines from `from` up to `to`. */
interface Edit {
  from: number;
  to: number;
  lines: string[];
}

const linesOf = (text: string): string[] => text.trimEnd().split('\n');

function editsOf(base: string[], changed: string[]): Edit[] | undefined {
  const parts = diffArrays(base, changed, { timeout: timeoutMs });
  if (!parts) return undefined;
  const edits: Edit[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    const to = added ? at : at + value.length;
    if (added || removed) {
      const edit = edits.at(-1)?.to === at ? edits.pop()! : { from: at, lines: [] };
      edits.push({ from: edit.from, to, lines: added ? [...edit.lines, ...value] : edit.lines });
    }
    at = to;
  }
  return edits;
}

/** Both sets of edits to one text, line by line. Undefined where they differ about a line, or insert at one place. */
export function merge(base: string, mine: string, theirs: string): string | undefined {
  const lines = linesOf(base);
  const [own, others] = [editsOf(lines, linesOf(mine)), editsOf(lines, linesOf(theirs))];
  if (!own || !others) return undefined;
  const merged: string[][] = [];
  let last: Edit | undefined;
  for (const edit of [...own, ...others].sort((a, b) => a.from - b.from || a.to - b.to)) {
    const isSamePlace = last?.from === edit.from && last.to === edit.to;
    if (isSamePlace && JSON.stringify(last!.lines) === JSON.stringify(edit.lines)) continue;
    if (isSamePlace || edit.from < (last?.to ?? 0)) return undefined;
    merged.push(lines.slice(last?.to ?? 0, edit.from), edit.lines);
    last = edit;
  }
  return `${[...merged, lines.slice(last?.to ?? 0)].flat().join('\n')}\n`;
}
