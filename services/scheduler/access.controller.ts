import { Controller } from '@nestjs/common';
import type { Body } from '#contracts';
import { accessView, checkAccess } from '#core/views/access';
import { success } from '#core/views/success';
import { OnCall } from '#runtime/nest/decorators';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { Replica } from '#runtime/replica/replica';

/** The calls that say what the caller may do. */
@Controller()
export class AccessController {
  constructor(private readonly replica: Replica) {}

  @OnCall('access.get')
  get(_body: Body<'access.get'>, user: string): AsyncReply<'access.get'> {
    return this.replica.read((state) => success(state, accessView(state, user)), { user });
  }

  @OnCall('access.check')
  check(body: Body<'access.check'>, user: string): AsyncReply<'access.check'> {
    return this.replica.read(
      (state, archived) =>
        success(
          state,
          checkAccess(state, body, user, (id) => archived.get(id)?.app),
        ),
      { appIds: body.apps, user },
    );
  }
}
