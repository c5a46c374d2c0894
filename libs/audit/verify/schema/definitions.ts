// What the migrations leave in the schema `allot`. A migration that changes one of these must change it here too.

export const tables = [
  'log_format',
  'commits',
  'payloads',
  'secret',
  'seats',
  'seat_beats',
  'snapshots',
  'snapshot_parts',
  'archived_apps',
  'archived_containers',
  'event_index',
  'event_index_head',
];

/** As `pg_get_viewdef` prints it when only pg_catalog is on the search path, so that any other function stands out. */
export const eventsQuery = `
  SELECT ((c.first_seq + e.n) - 1) AS seq, c.at, c.writer, (e.data ->> 'type'::text) AS type, e.data
  FROM allot.commits c, LATERAL jsonb_array_elements((c.events)::jsonb) WITH ORDINALITY e(data, n);`;

export interface FunctionDefinition {
  name: string;
  /** The types alone, which tell it from an overload. */
  types: string;
  parameters: string;
  result: string;
  language: string;
  volatility: 'STABLE' | 'VOLATILE';
  body: string;
}

export const functions: FunctionDefinition[] = [
  {
    name: 'refuse_change',
    types: '',
    parameters: '',
    result: 'trigger',
    language: 'plpgsql',
    volatility: 'VOLATILE',
    body: `
      BEGIN
        RAISE EXCEPTION 'allot.commits is append-only: % is refused', TG_OP;
      END`,
  },
  {
    name: 'events_between',
    types: 'bigint, bigint',
    parameters: 'from_seq bigint, to_seq bigint',
    result: 'SETOF allot.events',
    language: 'sql',
    volatility: 'STABLE',
    body: `
      SELECT c.first_seq + e.n - 1, c.at, c.writer, e.data ->> 'type', e.data
      FROM allot.commits c, jsonb_array_elements(c.events::jsonb) WITH ORDINALITY AS e (data, n)
      WHERE c.first_seq >= coalesce((SELECT max(first_seq) FROM allot.commits WHERE first_seq <= from_seq), 1)
        AND c.first_seq <= to_seq
        AND c.first_seq + e.n - 1 BETWEEN from_seq AND to_seq`,
  },
];

/** As `pg_get_triggerdef` prints it, after `CREATE`. */
export const appendOnlyTrigger =
  'TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON allot.commits ' +
  'FOR EACH STATEMENT EXECUTE FUNCTION allot.refuse_change()';

/** No definition has a line comment, so a line break means no more than a space. */
export function isSameSql(one: string, other: string): boolean {
  const words = (sql: string): string => sql.replace(/[ \t\r\n]+/g, ' ').trim();
  return words(one) === words(other);
}
