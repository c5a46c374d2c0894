import type { MigrationInterface } from 'typeorm';
import { CreateLog } from './0001-create-log';
import { CreatePayloads } from './0002-create-payloads';
import { CreateSeats } from './0003-create-seats';
import { CreateSnapshots } from './0004-create-snapshots';
import { CreateArchive } from './0005-create-archive';
import { CreateEventIndex } from './0006-create-event-index';
import { DatePayloads } from './0007-date-payloads';
import { RaiseFormatTo2 } from './0008-raise-format-to-2';
import { CheckSnapshots } from './0009-check-snapshots';
import { OrderArchivedApps } from './0010-order-archived-apps';

/**
 * Add each new migration here. A search of the folder would also find what other branches have left in dist/.
 *
 * A released migration is never edited. The database remembers each by its `name`, or else its class's, and
 * TypeORM runs them in order of the 13 digits that end it.
 */
export const migrations: (new () => MigrationInterface)[] = [
  CreateLog,
  CreatePayloads,
  CreateSeats,
  CreateSnapshots,
  CreateArchive,
  CreateEventIndex,
  DatePayloads,
  RaiseFormatTo2,
  CheckSnapshots,
  OrderArchivedApps,
];
