import type { Session } from '#runtime/postgres/session';
import type { Alteration } from './alteration';
import { type FunctionDefinition, appendOnlyTrigger, eventsQuery, functions, isSameSql } from './definitions';

const differs = 'differs from the definition that Allot gave it';

const viewSql = `
  SELECT CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' WHEN 'f' THEN 'FOREIGN TABLE' ELSE 'TABLE' END
      AS kind,
    coalesce(pg_get_viewdef(c.oid), '') AS query,
    ARRAY(
      SELECT format('GRANT SELECT ON allot.events TO %s;', CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
      FROM aclexplode(relacl) WHERE privilege_type = 'SELECT') AS grants
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = 'allot' AND relname = 'events'`;

const createFunction = ({
  name,
  parameters,
  result,
  language,
  volatility,
  body,
}: FunctionDefinition): string =>
  `CREATE OR REPLACE FUNCTION allot.${name}(${parameters}) RETURNS ${result} LANGUAGE ${language} ${volatility} AS $$${body}\n$$;`;

export async function viewAlterations(session: Session): Promise<Alteration[]> {
  const [view] = await session.rows<{ kind: string; query: string; grants: string[] }>(viewSql);
  if (view?.kind === 'VIEW' && isSameSql(view.query, eventsQuery)) return [];
  const [object, create] = ['allot.events', `CREATE OR REPLACE VIEW allot.events AS ${eventsQuery}`];
  if (!view) return [{ object, problem: 'is missing', fixes: [create] }];
  // Without CASCADE, which would take an admin's own views along.
  const recreate = `
    DROP FUNCTION IF EXISTS allot.events_between(bigint, bigint); DROP ${view.kind} allot.events;
    ${create} ${view.grants.join(' ')} ${createFunction(functions.find(({ name }) => name === 'events_between')!)}`;
  const problem = view.kind === 'VIEW' ? differs : `has been replaced by a ${view.kind.toLowerCase()}`;
  return [{ object, problem, fixes: [create, recreate] }];
}

const functionsSql = `
  SELECT proname AS name, oidvectortypes(proargtypes) AS types, pg_get_function_arguments(p.oid) AS parameters,
    pg_get_function_result(p.oid) AS result, lanname AS language, prosrc AS body,
    CASE provolatile WHEN 's' THEN 'STABLE' WHEN 'v' THEN 'VOLATILE' END AS volatility,
    prokind = 'f' AND NOT prosecdef AND proconfig IS NULL AND prosupport::oid = 0 AS plain
  FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace JOIN pg_language l ON l.oid = prolang
  WHERE nspname = 'allot' AND proname = ANY ($1) ORDER BY 1, 2`;

export async function functionAlterations(session: Session): Promise<Alteration[]> {
  const values = [functions.map(({ name }) => name)];
  const rows = await session.rows<FunctionDefinition & { plain: boolean }>({ text: functionsSql, values });
  return functions.flatMap((wanted) => {
    const object = `allot.${wanted.name}`;
    const named = rows.filter(({ name }) => name === wanted.name);
    const overloads = named
      .filter(({ types }) => types !== wanted.types)
      .map(({ types }): Alteration => ({
        object,
        problem: `has an overload for (${types}), which a call may reach in its place`,
        fixes: [`DROP ROUTINE ${object}(${types})`],
      }));
    const found = named.find(({ types }) => types === wanted.types);
    const traits = ['parameters', 'result', 'language', 'volatility'] as const;
    if (
      found?.plain &&
      traits.every((key) => found[key] === wanted[key]) &&
      isSameSql(found.body, wanted.body)
    )
      return overloads;
    const create = createFunction(wanted);
    const fixes = [create, `DROP ROUTINE IF EXISTS ${object}(${wanted.types}); ${create}`];
    return [...overloads, { object, problem: found ? differs : 'is missing', fixes }];
  });
}

const triggerSql = `
  SELECT pg_get_triggerdef(t.oid) AS definition, tgenabled IN ('O', 'A') AS enabled
  FROM pg_trigger t JOIN pg_class c ON c.oid = tgrelid JOIN pg_namespace n ON n.oid = relnamespace
  WHERE nspname = 'allot' AND relname = 'commits' AND tgname = 'append_only'`;

export async function triggerAlterations(session: Session): Promise<Alteration[]> {
  const [trigger] = await session.rows<{ definition: string; enabled: boolean }>(triggerSql);
  const isSame = trigger !== undefined && isSameSql(trigger.definition, `CREATE ${appendOnlyTrigger}`);
  if (isSame && trigger.enabled) return [];
  const problem = trigger
    ? `has a trigger append_only that ${isSame ? 'is disabled' : differs}`
    : 'has lost its trigger append_only';
  const fix = `CREATE OR REPLACE ${appendOnlyTrigger}; ALTER TABLE allot.commits ENABLE TRIGGER append_only`;
  return [{ object: 'allot.commits', problem, fixes: [fix], onlyWarns: isSame }];
}

/** A function's body finds its operators and functions at each call, by the caller's search path. */
const shadowsSql = `
  SELECT nspname AS schema FROM pg_namespace n
  WHERE nspname = ANY (($1::name[])[:array_position($1::name[], 'pg_catalog') - 1]) AND (
    EXISTS (SELECT FROM pg_proc p JOIN pg_proc b USING (proname)
      WHERE p.pronamespace = n.oid AND b.pronamespace = 'pg_catalog'::regnamespace AND p.proargtypes = b.proargtypes)
    OR EXISTS (SELECT FROM pg_operator o JOIN pg_operator b USING (oprname, oprleft, oprright)
      WHERE o.oprnamespace = n.oid AND b.oprnamespace = 'pg_catalog'::regnamespace))`;

/** `searchPath` is the one that this role's sessions start with. */
export async function searchPathAlterations(session: Session, searchPath: string[]): Promise<Alteration[]> {
  const rows = await session.rows<{ schema: string }>({ text: shadowsSql, values: [searchPath] });
  return rows.map(({ schema }) => ({
    object: 'search_path',
    problem: `puts the schema ${schema} before pg_catalog, and it replaces built-in functions or operators`,
    fixes: [],
    advice: 'Reset search_path for this role and this database.',
  }));
}
