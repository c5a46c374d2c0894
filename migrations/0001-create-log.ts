import type { MigrationInterface, QueryRunner } from 'typeorm';
import { fastCompression } from './compression';

export class CreateLog implements MigrationInterface {
  readonly name = 'CreateLog0000000000001';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE allot.log_format (
        only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
        format integer NOT NULL
      );
      INSERT INTO allot.log_format (format) VALUES (1);

      -- The events are text, since jsonb would reorder the bytes that the hash covers.
      CREATE TABLE allot.commits (
        first_seq bigint PRIMARY KEY,
        last_seq bigint NOT NULL UNIQUE,
        at timestamptz(3) NOT NULL,
        writer text NOT NULL,
        events text ${await fastCompression(runner)} NOT NULL,
        hash text NOT NULL,
        CHECK (1 <= first_seq AND first_seq <= last_seq)
      );

      CREATE FUNCTION allot.refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
          RAISE EXCEPTION 'allot.commits is append-only: % is refused', TG_OP;
        END
      $$;
      CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON allot.commits
        FOR EACH STATEMENT EXECUTE FUNCTION allot.refuse_change();

      CREATE VIEW allot.events AS
        SELECT c.first_seq + e.n - 1 AS seq, c.at, c.writer, e.data ->> 'type' AS type, e.data
        FROM allot.commits c, jsonb_array_elements(c.events::jsonb) WITH ORDINALITY AS e (data, n);

      -- Postgres cannot turn a condition on the view's computed seq into one on the indexes. This opens only
      -- the commits in the range.
      CREATE FUNCTION allot.events_between(from_seq bigint, to_seq bigint) RETURNS SETOF allot.events
      LANGUAGE sql STABLE AS $$
        SELECT c.first_seq + e.n - 1, c.at, c.writer, e.data ->> 'type', e.data
        FROM allot.commits c, jsonb_array_elements(c.events::jsonb) WITH ORDINALITY AS e (data, n)
        WHERE c.first_seq >= coalesce((SELECT max(first_seq) FROM allot.commits WHERE first_seq <= from_seq), 1)
          AND c.first_seq <= to_seq
          AND c.first_seq + e.n - 1 BETWEEN from_seq AND to_seq
      $$;
    `);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('The log is permanent: no migration removes it.'));
  }
}
