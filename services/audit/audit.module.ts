import { Module } from '@nestjs/common';
import { ReplicaModule } from '#runtime/nest/replica.module';
import { AuditController } from './audit.controller';
import { AuditService } from './audit.service';
import { EventFeed } from './events/event-feed';
import { EventsController } from './events/events.controller';
import { LogPace } from './log-pace';
import { SnapshotKeeper, SnapshotWriter } from './snapshot-keeper';
import { SnapshotThread } from './snapshot-thread';
import { ReplayThread } from './whatif/replay-thread';
import { Replayer, WhatifJobs } from './whatif/whatif-jobs';
import { WhatifController } from './whatif/whatif.controller';

/** The audit service: it writes snapshots, indexes the log, answers questions about the past, and serves events. */
@Module({
  imports: [ReplicaModule],
  controllers: [AuditController, EventsController, WhatifController],
  providers: [
    AuditService,
    EventFeed,
    LogPace,
    SnapshotKeeper,
    { provide: SnapshotWriter, useClass: SnapshotThread },
    WhatifJobs,
    { provide: Replayer, useClass: ReplayThread },
  ],
})
export class AuditModule {}
