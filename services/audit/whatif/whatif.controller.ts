import { Controller } from '@nestjs/common';
import type { Body } from '#contracts';
import { requireAuditor } from '#core/commands/access';
import { success } from '#core/views/success';
import { OnCall } from '#runtime/nest/decorators';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { Replica } from '#runtime/replica/replica';
import { WhatifJobs } from './whatif-jobs';

@Controller()
export class WhatifController {
  constructor(
    private readonly replica: Replica,
    private readonly jobs: WhatifJobs,
  ) {}

  @OnCall('audit.whatif')
  async whatif({ wait = 0, ...request }: Body<'audit.whatif'>, user: string): AsyncReply<'audit.whatif'> {
    const position = await this.admit(user);
    return success(position, await this.jobs.ask(user, request, 1000 * wait));
  }

  @OnCall('audit.cancel')
  async cancel({ id }: Body<'audit.cancel'>, user: string): AsyncReply<'audit.cancel'> {
    const position = await this.admit(user);
    this.jobs.cancel(user, id);
    return success(position, {});
  }

  private admit(user: string): Promise<{ seq: number }> {
    return this.replica.read(
      (state) => {
        requireAuditor(state, user, 'replay the history');
        return { seq: state.seq };
      },
      { user },
    );
  }
}
