import type { QueryRunner } from 'typeorm';

/** The column clause for lz4, which is several times faster than the default but not in every build. */
export async function fastCompression(runner: QueryRunner): Promise<string> {
  const rows: unknown = await runner.query(
    `SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)`,
  );
  return Array.isArray(rows) && rows.length > 0 ? 'COMPRESSION lz4' : '';
}
