import { randomBytes } from 'node:crypto';
import type { MigrationInterface, QueryRunner } from 'typeorm';
import { fastCompression } from './compression';

/** Tables of their own, so that a role can be given the log without them. */
export class CreatePayloads implements MigrationInterface {
  readonly name = 'CreatePayloads0000000000002';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE allot.payloads (
        hash text COLLATE "C" PRIMARY KEY,
        app text COLLATE "C" NOT NULL,
        body text ${await fastCompression(runner)} NOT NULL
      );
      CREATE INDEX payloads_by_app ON allot.payloads (app);

      CREATE TABLE allot.secret (
        only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
        secret text NOT NULL
      );
    `);
    await runner.query('INSERT INTO allot.secret (secret) VALUES ($1)', [randomBytes(32).toString('hex')]);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE allot.payloads, allot.secret');
  }
}
