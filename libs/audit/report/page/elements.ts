import { type ComponentChild, type ComponentChildren, h } from 'preact';
import { clipped } from '../../history/stories/wording';
import type { Listing } from '../listing';
import { numberText } from './units';

// Preact escapes every string that it renders, so users' text stays text.

/** Bounded, and without the characters that would hide or reorder the text around it. */
export function plain(text: string, maxLength?: number): string {
  return clipped(text, maxLength).replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD');
}

export const paragraph = (text: string): ComponentChild => h('p', null, text);
export const aside = (text: string): ComponentChild => h('p', { class: 'aside' }, text);
export const code = (text: string): ComponentChild => h('code', null, plain(text));

export function section(title: string, ...content: ComponentChildren[]): ComponentChild {
  return h('section', null, h('h2', null, title), ...content);
}

export function facts(rows: [name: string, value: ComponentChild][]): ComponentChild {
  return h(
    'dl',
    null,
    rows.map(([name, value]) => [h('dt', null, name), h('dd', null, value)]),
  );
}

/** The kind is the class of its cells. */
export type Column = [head: string, kind?: 'number' | 'time' | 'name' | 'wide'];

export function table(
  columns: Column[],
  rows: ComponentChild[][],
  totals: ComponentChild[][] = [],
): ComponentChild {
  const line = (cells: ComponentChild[], isTotal: boolean): ComponentChild =>
    h(
      'tr',
      { class: isTotal ? 'total' : undefined },
      cells.map((cell, place) =>
        h('td', { class: columns[place]![1] }, typeof cell === 'string' ? plain(cell) : cell),
      ),
    );
  return h(
    'table',
    null,
    h(
      'thead',
      null,
      h(
        'tr',
        null,
        columns.map(([head, kind]) => h('th', { class: kind }, plain(head))),
      ),
    ),
    h(
      'tbody',
      null,
      rows.map((cells) => line(cells, false)),
      totals.map((cells) => line(cells, true)),
    ),
  );
}

/** Says how many rows are left out, if any, and which command gives them all. */
export function leftOut({ rows, count }: Listing<unknown>, command: string): ComponentChild {
  return (
    count > rows.length &&
    aside(
      `The first ${rows.length} are listed, and ${numberText(count - rows.length)} are left out. For all: ${command}`,
    )
  );
}
