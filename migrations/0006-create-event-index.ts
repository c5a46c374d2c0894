import type { MigrationInterface, QueryRunner } from 'typeorm';

export class CreateEventIndex implements MigrationInterface {
  readonly name = 'CreateEventIndex0000000000006';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE INDEX commits_by_time ON allot.commits (at, last_seq);

      -- Disposable: the audit service builds both again from the log. One row for each key and run of commits.
      CREATE TABLE allot.event_index (
        key text COLLATE "C" NOT NULL,
        last_seq bigint NOT NULL,
        positions bytea NOT NULL,
        PRIMARY KEY (key, last_seq)
      );

      CREATE TABLE allot.event_index_head (
        only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
        format integer NOT NULL,
        seq bigint NOT NULL,
        hash text NOT NULL
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(
      'DROP TABLE allot.event_index, allot.event_index_head; DROP INDEX allot.commits_by_time',
    );
  }
}
