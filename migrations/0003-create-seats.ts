import type { MigrationInterface, QueryRunner } from 'typeorm';

/**
 * Every commit reads the epochs. The counters are kept apart from them, because a row that is updated five
 * times a second gets slow to read while any long transaction keeps its old versions alive.
 */
export class CreateSeats implements MigrationInterface {
  readonly name = 'CreateSeats0000000000003';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE allot.seats (service text PRIMARY KEY, epoch bigint NOT NULL);
      CREATE TABLE allot.seat_beats (service text PRIMARY KEY, beat bigint NOT NULL) WITH (fillfactor = 50);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE allot.seats, allot.seat_beats');
  }
}
