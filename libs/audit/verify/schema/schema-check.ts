import { setTimeout as sleep } from 'node:timers/promises';
import { checkStoredFormat } from '#runtime/postgres/format';
import { lockSpace, migrationKey } from '#runtime/postgres/locks';
import { Session } from '#runtime/postgres/session';
import type { Alteration } from './alteration';
import {
  functionAlterations,
  searchPathAlterations,
  triggerAlterations,
  viewAlterations,
} from './code-alterations';
import { formatAlterations, tableAlterations } from './table-alterations';

export interface SchemaReport {
  alterations: Alteration[];
  /** The catalog is open to every role, but `allot.log_format` is not. */
  formatChecked: boolean;
}

/** Writers queue behind a statement that waits for a lock, so a fix waits only briefly, and tries again. */
const [lockWaitMs, restMs, attempts] = [250, 750, 20];

const formatReadableSql = `
  SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE nspname = 'allot' AND relname = 'log_format' AND relkind = 'r'
    AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')`;

async function withCatalog<Result>(
  databaseUrl: string,
  work: (session: Session, inspect: () => Promise<SchemaReport>) => Promise<Result>,
): Promise<Result> {
  const session = new Session(databaseUrl, { purpose: 'schema', deadlineMs: 60_000 });
  try {
    await session.connect();
    const [own] = await session.rows<{ path: string[] }>(
      'SELECT pg_catalog.current_schemas(true)::pg_catalog.text[] AS path',
    );
    await session.script('SET search_path = pg_catalog; SET quote_all_identifiers = off');
    return await work(session, async () => {
      // A database without the schema is the wrong one, which the reader of the log says better.
      if ((await session.rows(`SELECT FROM pg_namespace WHERE nspname = 'allot'`)).length === 0)
        return { alterations: [], formatChecked: false };
      const formatChecked = (await session.rows(formatReadableSql)).length > 0;
      // A newer release may have other definitions, which this one must neither blame nor replace.
      if (formatChecked) await checkStoredFormat(session);
      const alterations = [
        ...(await tableAlterations(session)),
        ...(await viewAlterations(session)),
        ...(await functionAlterations(session)),
        ...(await triggerAlterations(session)),
        ...(formatChecked ? await formatAlterations(session) : []),
        ...(await searchPathAlterations(session, own!.path)),
      ];
      return { alterations, formatChecked };
    });
  } finally {
    session.close();
  }
}

/** Compares Postgres's catalog with what the migrations made. It needs no privilege, and changes nothing. */
export function checkSchema(databaseUrl: string): Promise<SchemaReport> {
  return withCatalog(databaseUrl, (_, inspect) => inspect());
}

/** Each script is one transaction. Gives Postgres's last refusal, if none succeeded. */
async function apply(session: Session, fixes: string[]): Promise<string | undefined> {
  let refusal: string | undefined;
  for (const fix of fixes) {
    for (let attempt = 1; ; attempt++) {
      try {
        await session.script(fix);
        return undefined;
      } catch (error) {
        if (session.ended) throw error;
        refusal = (error as Error).message;
        if ((error as { code?: string }).code !== '55P03') break;
        if (attempt === attempts) return refusal;
        await sleep(restMs);
      }
    }
  }
  return refusal;
}

/** Puts the definitions back, while the cluster runs. It removes no row of Allot's tables but a wrong format. */
export function repairSchema(databaseUrl: string): Promise<{ repaired: Alteration[]; left: Alteration[] }> {
  return withCatalog(databaseUrl, async (session, inspect) => {
    await session.rows(`SELECT pg_advisory_lock(${lockSpace}, ${migrationKey})`);
    await session.rows(`SET lock_timeout = ${lockWaitMs}`);
    const { alterations } = await inspect();
    const keyOf = ({ object, problem }: Alteration): string => `${object} ${problem}`;
    const refusals = new Map<string, string | undefined>();
    for (const alteration of alterations)
      refusals.set(keyOf(alteration), await apply(session, alteration.fixes));
    const left = (await inspect()).alterations.map((alteration) => {
      const refusal = refusals.get(keyOf(alteration));
      return refusal ? { ...alteration, advice: `It could not be put right. ${refusal}.` } : alteration;
    });
    const leftKeys = new Set(left.map(keyOf));
    return { repaired: alterations.filter((alteration) => !leftKeys.has(keyOf(alteration))), left };
  });
}
