import { Controller } from '@nestjs/common';
import type { Body } from '#contracts';
import { OnCall } from '#runtime/nest/decorators';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { EventFeed } from './event-feed';

@Controller()
export class EventsController {
  constructor(private readonly feed: EventFeed) {}

  @OnCall('event.read')
  read(body: Body<'event.read'>, user: string): AsyncReply<'event.read'> {
    return this.feed.read(body, user);
  }
}
