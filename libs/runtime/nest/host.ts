import 'reflect-metadata';
import { type INestMicroservice, Module, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { AsyncMicroserviceOptions } from '@nestjs/microservices';
import type { ServiceName } from '#contracts/wire';
import type { Logger } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { Connections, type Servers } from './connections';
import { ProcessStatus } from './process-status';
import { RuntimeModule } from './runtime.module';
import { Transport } from './transport';
import { WarmUps } from './warm-ups';
import { YoungCollector, minorCollection } from './young-collector';

/** Something that runs in a process: its services, or its gateway. */
export interface Host {
  /** Why it is not ready; empty if it is. */
  problems(): Promise<string[]>;
  stop(): Promise<void>;
}

@Module({})
class HostModule {}

function keepPausesShort(replica: Replica): void {
  const collect = minorCollection();
  // Once the commit's replies have left.
  const collector = new YoungCollector(() => void setImmediate(collect));
  replica.observe('scheduler', (events) => collector.count(events.length, performance.now()));
}

/** Runs services in this process, as one Nest microservice. Each serves once this process is its leader. */
export async function hostServices(
  modules: Partial<Record<ServiceName, Type>>,
  servers: Servers,
  logger: Logger,
): Promise<Host> {
  const services = Object.keys(modules) as ServiceName[];
  const connections = await Connections.open(servers, logger);
  const runtime = RuntimeModule.forRoot({ ...servers, services }, connections, logger);
  let app: INestMicroservice | undefined;
  try {
    app = await NestFactory.createMicroservice<AsyncMicroserviceOptions>(
      { module: HostModule, imports: [runtime, ...Object.values(modules)] },
      {
        inject: [Transport],
        useFactory: (strategy: Transport) => ({ strategy }),
        logger: false,
        abortOnError: false,
      },
    );
    await app.listen();
  } catch (error) {
    await (app ? app.close() : connections.onApplicationShutdown());
    throw error;
  }
  if (services.includes('scheduler')) keepPausesShort(app.get(Replica));
  void app
    .get(WarmUps)
    .start()
    .then(() => logger.info({ services }, 'Ready to serve'));
  const status = app.get(ProcessStatus);
  return { problems: () => status.problems(), stop: () => app.close() };
}
