import type { Type } from '@nestjs/common';
import { pino } from 'pino';
import { requireDatabaseUrl, requireNatsUrl } from '#lib/home';
import { hostServices } from '#lib/service-host';
import { type ServiceName, serviceNames } from '#lib/wire';
import { AuditModule } from '../audit/audit.module';
import { NodeRegistryModule } from '../node-registry/node-registry.module';
import { PreemptionModule } from '../preemption/preemption.module';
import { QueueConfigModule } from '../queue-config/queue-config.module';
import { SchedulerModule } from '../scheduler/scheduler.module';
import { stopSignal, untilStopped } from './signals';

const modules: Record<ServiceName, Type> = {
  'node-registry': NodeRegistryModule,
  'queue-config': QueueConfigModule,
  scheduler: SchedulerModule,
  preemption: PreemptionModule,
  audit: AuditModule,
};

/** Nothing is lost by leaving at once, so a stop never waits long for servers that have gone. */
const stopMs = 3000;

export async function serve(names: string[]): Promise<void> {
  const services = serviceNames.filter((name) => names.includes('all') || names.includes(name));
  const servers = { natsUrl: requireNatsUrl(), databaseUrl: requireDatabaseUrl() };
  const logger = pino({ name: names.join('+') });
  const host = await hostServices(new Map(services.map((name) => [name, modules[name]])), servers, logger);
  await untilStopped(stopSignal());
  setTimeout(() => process.exit(0), stopMs).unref();
  await host.stop();
}
