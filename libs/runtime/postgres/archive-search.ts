import { type AppSort, appStates } from '#contracts/wire';
import { sortedNameLength, sortsByText } from '#core/views/app-order';
import { patternOf, wordsOf } from '#core/views/text-search';
import type { ArchiveSearch } from '#runtime/replica/ports';

/** The same values as `sortKeyOf` gives. */
const sortValues: Record<AppSort, string> = {
  submitted: '0::bigint',
  name: `lower(left(v.name, ${sortedNameLength}) COLLATE "C")`,
  user: 'a.user_name',
  queue: 'v.queue COLLATE "C"',
  state: `array_position('{${appStates.join()}}'::text[], v.state)`,
  priority: 'v.priority',
  running: 'v.running',
  waiting: 'v.pending',
};

const fields = `name text, queue text, state text, tags text[], workflow text, after text[],
  priority bigint, running bigint, pending bigint, "submittedAt" timestamptz`;
const searched = `concat_ws(' ', a.id, v.name, a.user_name, v.queue, array_to_string(v.tags, ' '), v.workflow)`;

/** As it stands inside a JSON string. */
const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** The query for one page. All that a user typed is bound as a value. */
export function archiveSearchSql(search: ArchiveSearch): [sql: string, values: unknown[]] {
  const { filter, sort, descending, past, limit, above, through } = search;
  const { user, state, tag, queue, after } = filter;
  const values: unknown[] = [];
  const bind = (value: unknown, type = 'text'): string => `$${values.push(value)}::${type}`;
  const words = wordsOf(filter.search);
  // Parsing a body costs the most, so those that lack a wanted text anywhere are dropped first.
  const rough = [
    `seq > ${bind(above, 'bigint')} AND seq <= ${bind(through, 'bigint')}`,
    ...(user === undefined ? [] : [`user_name = ${bind(user)}`]),
    ...[state, tag, queue, after, after && 'after'].flatMap((text) =>
      text ? `strpos(body, ${bind(escaped(text))}) > 0` : [],
    ),
    ...words.map((word) => `body COLLATE "C" ~ ${bind(patternOf(escaped(word)))}`),
  ];
  const key = [sortValues[sort], `round(date_part('epoch', v."submittedAt") * 1000)::bigint`, 'a.id'];
  const types = [sortsByText(sort) ? 'text' : 'bigint', 'bigint', 'text'];
  const exact = [
    'true',
    ...(state === undefined ? [] : [`v.state = ${bind(state)}`]),
    ...(tag === undefined ? [] : [`${bind(tag)} = ANY (v.tags)`]),
    ...(after === undefined ? [] : [`${bind(after)} = ANY (v.after)`]),
    ...(queue === undefined ? [] : [`starts_with(v.queue || '.', ${bind(`${queue}.`)})`]),
    ...words.map((word) => `${searched} ~ ${bind(patternOf(word))}`),
    ...(past
      ? [`(${key.join()}) ${descending ? '<' : '>'} (${past.map((one, n) => bind(one, types[n])).join()})`]
      : []),
  ];
  const sql = `SELECT a.body
    FROM (SELECT id, user_name, body FROM allot.archived_apps WHERE ${rough.join(' AND ')} OFFSET 0) a,
      json_to_record(a.body::json) AS v (${fields})
    WHERE ${exact.join(' AND ')}
    ORDER BY ${key.map((part) => (descending ? `${part} DESC` : part)).join()}
    LIMIT ${bind(limit, 'bigint')}`;
  return [sql, values];
}
