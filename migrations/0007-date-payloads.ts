import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A payload is stored before its app ends, so its age finds those that may be due without reading the archive. */
export class DatePayloads implements MigrationInterface {
  readonly name = 'DatePayloads0000000000007';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE allot.payloads ADD COLUMN stored_at timestamptz NOT NULL DEFAULT now();
      CREATE INDEX payloads_by_age ON allot.payloads (stored_at);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE allot.payloads DROP COLUMN stored_at');
  }
}
