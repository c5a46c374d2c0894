import { Module } from '@nestjs/common';
import { Replica } from '#lib/replica';
import { Preempting } from '#lib/roles';
import { FollowerModule } from '#lib/service-host';

@Module({
  imports: [FollowerModule],
  providers: [
    {
      provide: Preempting,
      inject: [Replica],
      useFactory: (replica: Replica): Preempting => new Preempting(replica),
    },
  ],
})
export class PreemptionModule {}
