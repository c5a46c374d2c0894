import { Module } from '@nestjs/common';
import { Replica } from '#lib/replica';
import { Registry } from '#lib/roles';
import { FollowerModule, Runtime } from '#lib/service-host';
import { HeartbeatListener } from './heartbeat-listener';
import { NodesController } from './nodes.controller';

@Module({
  imports: [FollowerModule],
  controllers: [NodesController],
  providers: [
    HeartbeatListener,
    {
      provide: Registry,
      inject: [Replica, Runtime],
      useFactory: (replica: Replica, runtime: Runtime): Registry =>
        new Registry(replica, runtime.refusedHeartbeats),
    },
  ],
})
export class NodeRegistryModule {}
