import type { MigrationInterface, QueryRunner } from 'typeorm';

/** For listing all users' archived apps a page at a time. */
export class OrderArchivedApps implements MigrationInterface {
  readonly name = 'OrderArchivedApps0000000000010';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query('CREATE INDEX archived_apps_by_seq ON allot.archived_apps (seq)');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP INDEX allot.archived_apps_by_seq');
  }
}
