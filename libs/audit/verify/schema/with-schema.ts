import type { Finding } from '../stored/stored-check';
import type { Verification } from '../verify';
import { type Alteration, describeAlteration } from './alteration';
import { functions, tables } from './definitions';
import { checkSchema } from './schema-check';

const named = 10;
/** With the view and the trigger. */
const checkedObjects = tables.length + functions.length + 2;

export function describeAlterations(alterations: Alteration[]): string {
  const more = alterations.length > named ? [`There are ${alterations.length - named} more.`] : [];
  return [...alterations.slice(0, named).map(describeAlteration), ...more].join(' ');
}

/**
 * Adds the check of the SQL definitions to a verification. An altered definition may hide rows or break a query, so it
 * is told before what was found of other tables, and beside a fault in the log.
 */
export async function withSchema(
  databaseUrl: string,
  verify: () => Promise<Verification>,
): Promise<Verification> {
  const { alterations, formatChecked } = await checkSchema(databaseUrl);
  const first = alterations.find(({ onlyWarns }) => !onlyWarns);
  if (!first) {
    const result = await verify();
    const notes = [
      ...(formatChecked ? [] : ['not the format: this role may not read allot.log_format']),
      ...alterations.map((alteration) => `WARNING: ${describeAlteration(alteration)}`),
    ];
    const note = notes.join('; ') || undefined;
    const finding: Finding = { table: 'definitions', status: 'checked', rows: checkedObjects, note };
    return result.stored ? { ...result, stored: [...result.stored, finding] } : result;
  }
  const [message, table] = [describeAlterations(alterations), first.object.replace(/^allot\./, '')];
  const failure = (more: string, seq = 0): Extract<Verification, { ok: false }> => ({
    ok: false,
    error: { code: 'conflict', message: `${message}${more}`, seq, table },
  });
  try {
    const result = await verify();
    if (result.stored) return { ...failure(''), stored: result.stored };
    return result.ok ? failure('') : failure(` ${result.error.message}`, result.error.seq);
  } catch (error) {
    return failure(` The rest could not be checked: ${(error as Error).message}`);
  }
}
