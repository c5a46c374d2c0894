import { Module } from '@nestjs/common';
import { ReplicaModule } from '#runtime/nest/replica.module';
import { AuditController } from './audit.controller';
import { AuditService } from './audit.service';
import { EventFeed } from './events/event-feed';
import { EventsController } from './events/events.controller';
import { SnapshotKeeper, SnapshotWriter } from './snapshot-keeper';
import { SnapshotThread } from './snapshot-thread';

/** The audit service: it writes snapshots, indexes the log, answers questions about the past, and serves events. */
@Module({
  imports: [ReplicaModule],
  controllers: [AuditController, EventsController],
  providers: [AuditService, EventFeed, SnapshotKeeper, { provide: SnapshotWriter, useClass: SnapshotThread }],
})
export class AuditModule {}
