import type { MigrationInterface } from 'typeorm';
import { CreateLog } from './0001-create-log';
import { CreatePayloads } from './0002-create-payloads';
import { CreateSeats } from './0003-create-seats';
import { CreateSnapshots } from './0004-create-snapshots';
import { CreateArchive } from './0005-create-archive';
import { CreateEventIndex } from './0006-create-event-index';
import { DatePayloads } from './0007-date-payloads';

/**
 * A released migration is never edited. Each has a `name`, which the database remembers it by; TypeORM runs
 * them in order of the 13 digits that end it.
 */
export const migrations: (new () => MigrationInterface & { name: string })[] = [
  CreateLog,
  CreatePayloads,
  CreateSeats,
  CreateSnapshots,
  CreateArchive,
  CreateEventIndex,
  DatePayloads,
];
