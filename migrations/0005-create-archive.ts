import type { MigrationInterface, QueryRunner } from 'typeorm';
import { fastCompression } from './compression';

/** Each `body` is JSON in the shape of the v1 replies, whose fields never change their meaning. */
export class CreateArchive implements MigrationInterface {
  readonly name = 'CreateArchive0000000000005';

  async up(runner: QueryRunner): Promise<void> {
    const compression = await fastCompression(runner);
    await runner.query(`
      CREATE TABLE allot.archived_apps (
        id text COLLATE "C" PRIMARY KEY,
        user_name text COLLATE "C" NOT NULL,
        seq bigint NOT NULL,
        fingerprint text NOT NULL,
        body text ${compression} NOT NULL
      );
      CREATE INDEX archived_apps_by_user ON allot.archived_apps (user_name, seq);

      -- One row holds a run of one user's containers: a row each would cost more than granting them did.
      CREATE TABLE allot.archived_containers (
        user_name text COLLATE "C" NOT NULL,
        first_seq bigint NOT NULL,
        last_seq bigint NOT NULL,
        apps text[] COLLATE "C" NOT NULL,
        body text ${compression} NOT NULL,
        PRIMARY KEY (user_name, last_seq)
      );
      -- A full pending list is merged by the writer that fills it, under the log's lock, so it is kept short.
      CREATE INDEX archived_containers_by_app ON allot.archived_containers USING gin (apps)
        WITH (gin_pending_list_limit = 128);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE allot.archived_containers, allot.archived_apps');
  }
}
