import { randomBytes } from 'node:crypto';
import { Module } from '@nestjs/common';
import { ReplicaModule } from '#runtime/nest/replica.module';
import { Store } from '#runtime/replica/ports';
import { AccessController } from './access.controller';
import { AppChangeFeed } from './apps/app-change-feed';
import { AppExpiry } from './apps/app-expiry';
import { AppReadsController } from './apps/app-reads.controller';
import { AppWritesController } from './apps/app-writes.controller';
import { ClusterController } from './cluster.controller';
import { ForecastThread } from './forecasts/forecast-thread';
import { Forecaster, Forecasts } from './forecasts/forecasts';
import { PreviewController } from './forecasts/preview.controller';
import { ContainerOutputController } from './nodes/container-output.controller';
import { ReportsController } from './nodes/reports.controller';
import { SessionsController } from './nodes/sessions.controller';
import { PayloadCache } from './payloads/payload-cache';
import { PayloadEraser } from './payloads/payload-eraser';
import { PayloadExtractor } from './payloads/payload-extractor';
import { ReservationsController } from './reservations.controller';
import { SchedulingLoop } from './scheduling-loop';
import { WorkloadMetrics } from './workload-metrics';

const newAppId = (): string => `app-${randomBytes(8).toString('hex')}`;

/** The scheduler: it takes apps and reservations, grants containers, and tells the nodes what to run. */
@Module({
  imports: [ReplicaModule],
  controllers: [
    AccessController,
    AppReadsController,
    AppWritesController,
    ClusterController,
    ContainerOutputController,
    PreviewController,
    ReportsController,
    ReservationsController,
    SessionsController,
  ],
  providers: [
    AppChangeFeed,
    AppExpiry,
    { provide: Forecaster, useClass: ForecastThread },
    Forecasts,
    PayloadCache,
    PayloadEraser,
    {
      provide: PayloadExtractor,
      inject: [Store],
      useFactory: async (store: Store): Promise<PayloadExtractor> =>
        new PayloadExtractor(await store.secret(), newAppId),
    },
    SchedulingLoop,
    WorkloadMetrics,
  ],
})
export class SchedulerModule {}
