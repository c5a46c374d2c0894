import { Module } from '@nestjs/common';
import { FollowerModule } from '#lib/service-host';

/** Takes its seat and follows the log. It has no planner in this version, so it proposes nothing. */
@Module({ imports: [FollowerModule] })
export class PreemptionModule {}
