import { type DynamicModule, Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { CallsController } from './calls.controller';
import { ClusterAccess } from './cluster-access';
import { EventsController } from './events/events.controller';
import { HttpFailures } from './failures';
import { GatewayMetrics } from './metrics/gateway-metrics';
import { MetricsController } from './metrics/metrics.controller';
import { TokenGuard } from './token.guard';
import { YarnModule } from './yarn/yarn.module';

@Module({
  imports: [YarnModule],
  // The first route that fits wins, and those of the calls fit every name under /api.
  controllers: [EventsController, CallsController, MetricsController],
  providers: [{ provide: APP_GUARD, useClass: TokenGuard }],
})
export class GatewayModule {
  static over(cluster: ClusterAccess, failures: HttpFailures, metrics: GatewayMetrics): DynamicModule {
    return {
      module: GatewayModule,
      global: true,
      providers: [
        { provide: ClusterAccess, useValue: cluster },
        { provide: HttpFailures, useValue: failures },
        { provide: GatewayMetrics, useValue: metrics },
      ],
      exports: [ClusterAccess, HttpFailures],
    };
  }
}
