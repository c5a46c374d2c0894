import { Controller, Inject } from '@nestjs/common';
import type { Body } from '#lib/contracts';
import { OnCall } from '#lib/service-host';
import { Historian } from './historian';

@Controller()
export class AuditController {
  constructor(@Inject(Historian) private readonly historian: Historian) {}

  @OnCall('audit.log')
  log(body: Body<'audit.log'>, user: string): Promise<object> {
    return this.historian.ask({ call: 'audit.log', body, user });
  }

  @OnCall('audit.query')
  query(body: Body<'audit.query'>, user: string): Promise<object> {
    return this.historian.ask({ call: 'audit.query', body, user });
  }
}
