import type { ServiceName } from '#contracts/wire';

// Releases that run side by side must agree on these numbers, so they never change.

/** "allo" in ASCII. Keeps clear of other programs' advisory locks in the same database. */
export const lockSpace = 0x616c6c6f;
export const logKey = 1;
export const migrationKey = 2;
export const standbyKey = 3;
export const leaderKeys: Record<ServiceName, number> = {
  'node-registry': 101,
  'queue-config': 102,
  scheduler: 103,
  preemption: 104,
  audit: 105,
};

/** `pg_locks` lists the locks of every database. */
function sessionsAt(keySql: number | string, conditionSql: string): string {
  return `(
    SELECT pid, virtualtransaction FROM pg_locks
    WHERE locktype = 'advisory' AND ${conditionSql} AND classid = ${lockSpace} AND objid = ${keySql} AND objsubid = 2
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
  )`;
}

/** A subquery for the session that holds a lock. */
export function holderOf(keySql: number | string): string {
  return sessionsAt(keySql, 'granted');
}

/** A subquery for the sessions that wait for one. */
export function waitersFor(keySql: number | string): string {
  return sessionsAt(keySql, 'NOT granted');
}
