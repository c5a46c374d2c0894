import type { MigrationInterface, QueryRunner } from 'typeorm';
import { fastCompression } from './compression';

export class CreateSnapshots implements MigrationInterface {
  readonly name = 'CreateSnapshots0000000000004';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE allot.snapshots (
        format integer NOT NULL,
        seq bigint NOT NULL,
        hash text NOT NULL,
        parts integer NOT NULL,
        PRIMARY KEY (format, seq)
      );

      CREATE TABLE allot.snapshot_parts (
        format integer NOT NULL,
        seq bigint NOT NULL,
        part integer NOT NULL,
        body text ${await fastCompression(runner)} NOT NULL,
        PRIMARY KEY (format, seq, part),
        FOREIGN KEY (format, seq) REFERENCES allot.snapshots ON DELETE CASCADE
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE allot.snapshot_parts, allot.snapshots');
  }
}
