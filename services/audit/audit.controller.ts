import { Controller } from '@nestjs/common';
import type { Body } from '#contracts';
import { OnCall } from '#runtime/nest/decorators';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { AuditService } from './audit.service';

@Controller()
export class AuditController {
  constructor(private readonly audit: AuditService) {}

  @OnCall('app.describe')
  describeApp(body: Body<'app.describe'>, user: string): AsyncReply<'app.describe'> {
    return this.audit.ask('app.describe', body, user);
  }

  @OnCall('app.spec')
  specOfApp(body: Body<'app.spec'>, user: string): AsyncReply<'app.spec'> {
    return this.audit.ask('app.spec', body, user);
  }

  @OnCall('audit.log')
  log(body: Body<'audit.log'>, user: string): AsyncReply<'audit.log'> {
    return this.audit.ask('audit.log', body, user);
  }

  @OnCall('audit.explain')
  explain(body: Body<'audit.explain'>, user: string): AsyncReply<'audit.explain'> {
    return this.audit.ask('audit.explain', body, user);
  }

  @OnCall('audit.usage')
  usage(body: Body<'audit.usage'>, user: string): AsyncReply<'audit.usage'> {
    return this.audit.ask('audit.usage', body, user);
  }

  @OnCall('audit.report')
  report(body: Body<'audit.report'>, user: string): AsyncReply<'audit.report'> {
    return this.audit.report(body, user);
  }

  @OnCall('audit.query')
  query(body: Body<'audit.query'>, user: string): AsyncReply<'audit.query'> {
    return this.audit.ask('audit.query', body, user);
  }
}
