import { Refusal } from '#contracts/wire';
import type { Session } from '#runtime/postgres/session';
import { archivedApps } from './archived-apps-check';
import { archivedContainers } from './archived-containers-check';
import { eventIndex } from './index-check';
import { payloads } from './payload-check';
import { snapshots } from './snapshot-check';
import { type Repairer, type StoredCheck, type StoredData, concluded } from './stored-check';

/** All that `verify` compares with the log, and that `repair` builds again. */
const storedData: StoredData[] = [snapshots, eventIndex, archivedApps, archivedContainers, payloads];

const accessSql = `
  SELECT name, quote_ident(current_user) AS role, has_table_privilege(to_regclass('allot.' || name), 'SELECT') AS may
  FROM unnest($1::text[]) name`;

async function open(data: StoredData, view: Session, repairer?: Repairer): Promise<StoredCheck> {
  const { table, reads } = data;
  const access = await view.rows<{ name: string; role: string; may: boolean | null }>({
    text: accessSql,
    values: [reads],
  });
  const absent = access.find(({ may }) => may === null);
  if (absent) {
    const [problem, advice] = ['does not exist', 'Restore a backup into a new database.'];
    const bad = { table: absent.name, row: 'the table', problem, seq: 0 };
    if (repairer) throw new Refusal('conflict', `The table allot.${absent.name} ${problem}. ${advice}`);
    return concluded({ status: 'failed', ...bad, badRows: 1, advice });
  }
  const tables = access.filter(({ may }) => !may).map(({ name }) => `allot.${name}`);
  if (tables.length === 0) return data.open(view, repairer);
  if (repairer)
    throw new Refusal(
      'forbidden',
      `This role may not read ${tables.join(' and ')}. Repair with the role that the services use.`,
    );
  const grant = `GRANT SELECT ON ${tables.join(', ')} TO ${access[0]!.role};`;
  return concluded({ table, status: 'unreadable', tables, grant });
}

export async function openChecks(view: Session, repairer?: Repairer): Promise<StoredCheck[]> {
  const checks: StoredCheck[] = [];
  for (const data of storedData) checks.push(await open(data, view, repairer));
  return checks;
}
