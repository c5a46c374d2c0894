import { logFormat } from '#runtime/postgres/format';
import type { Session } from '#runtime/postgres/session';
import type { Alteration } from './alteration';
import { tables } from './definitions';

const restore = 'Put the original table back, or restore a backup into an empty database.';

/** Whatever changes the rows that a statement sees or writes. Grants, indexes and others' views do not. */
const additionsSql = `
  WITH ours AS (
    SELECT c.*, c.oid::regclass AS name FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = 'allot' AND (c.relname = ANY ($1) AND c.relkind = 'r' OR c.relname = 'events' AND c.relkind = 'v'))
  SELECT name::text AS object, 'has row-level security, which can hide rows from a role' AS problem,
    format('ALTER TABLE %s DISABLE ROW LEVEL SECURITY', name) AS fix
  FROM ours WHERE relrowsecurity
  UNION ALL
  SELECT name::text, format('has the added rule %I', rulename), format('DROP RULE %I ON %s', rulename, name)
  FROM ours JOIN pg_rewrite ON ev_class = ours.oid WHERE rulename <> '_RETURN'
  UNION ALL
  SELECT name::text, format('has the added trigger %I', tgname), format('DROP TRIGGER %I ON %s', tgname, name)
  FROM ours JOIN pg_trigger ON tgrelid = ours.oid
  WHERE NOT tgisinternal AND (relname, tgname) <> ('commits', 'append_only')
  UNION ALL
  SELECT name::text, format('has the child table %s, whose rows pass for its own', inhrelid::regclass),
    format('ALTER TABLE %s NO INHERIT %s', inhrelid::regclass, name)
  FROM ours JOIN pg_inherits ON inhparent = ours.oid
  UNION ALL
  SELECT name::text, format('has the parent table %s, through which its rows can be changed', inhparent::regclass),
    CASE WHEN relispartition THEN format('ALTER TABLE %s DETACH PARTITION %s', inhparent::regclass, name)
      ELSE format('ALTER TABLE %s NO INHERIT %s', name, inhparent::regclass) END
  FROM ours JOIN pg_inherits ON inhrelid = ours.oid
  ORDER BY 1, 2`;

interface TableRow {
  name: string;
  kind: string;
  logged: boolean;
  keyed: boolean;
  /** A column whose type or collation has its own idea of equality. */
  odd: string | null;
}

const tablesSql = `
  SELECT relname AS name, relkind AS kind, relpersistence = 'p' AS logged,
    EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p') AS keyed,
    (SELECT min(quote_ident(attname)) FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
      LEFT JOIN pg_collation l ON l.oid = attcollation
      WHERE attrelid = c.oid AND NOT attisdropped
        AND (typnamespace <> 'pg_catalog'::regnamespace OR NOT collisdeterministic)) AS odd
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = 'allot' AND relname = ANY ($1)`;

function flawOf(table: TableRow | undefined): [problem: string, advice: string] | undefined {
  if (!table) return ['is missing', restore];
  if (table.kind !== 'r')
    return [
      `has been replaced by ${table.kind === 'v' ? 'a view' : 'something that is no plain table'}`,
      restore,
    ];
  if (!table.logged)
    return [
      'is unlogged, so a crash empties it',
      `Stop the services, and run ALTER TABLE allot.${table.name} SET LOGGED.`,
    ];
  if (!table.keyed) return ['has lost its primary key', restore];
  return table.odd ? [`has a foreign type or collation in the column ${table.odd}`, restore] : undefined;
}

export async function tableAlterations(session: Session): Promise<Alteration[]> {
  const found = await session.rows<TableRow>({ text: tablesSql, values: [tables] });
  const replaced = tables.flatMap((name): Alteration[] => {
    const flaw = flawOf(found.find((table) => table.name === name));
    return flaw ? [{ object: `allot.${name}`, problem: flaw[0], fixes: [], advice: flaw[1] }] : [];
  });
  const additions = await session.rows<{ object: string; problem: string; fix: string }>({
    text: additionsSql,
    values: [tables],
  });
  return [...replaced, ...additions.map(({ fix, ...addition }) => ({ ...addition, fixes: [fix] }))];
}

/** Any role can see the column that came just after format 2, though it may not read `allot.migrations`. */
const formatSql = `
  SELECT ARRAY(SELECT format FROM allot.log_format LIMIT 2) AS stored, CASE WHEN EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = to_regclass('allot.snapshots') AND attname = 'damaged'
  ) THEN 2 ELSE 1 END AS least`;

/** A number that is too low lets an older release misread the log. One above ours is a newer release's to judge. */
export async function formatAlterations(session: Session): Promise<Alteration[]> {
  const [row] = await session.rows<{ stored: number[]; least: number }>(formatSql);
  const { stored, least } = row!;
  if (stored.some((format) => format > logFormat) || (stored.length === 1 && stored[0]! >= least)) return [];
  return [
    {
      object: 'allot.log_format',
      problem: `holds ${stored.join(' and ') || 'nothing'}, where the migrations left ${least}`,
      fixes: [`DELETE FROM allot.log_format; INSERT INTO allot.log_format (format) VALUES (${least})`],
    },
  ];
}
