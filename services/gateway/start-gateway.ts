import 'reflect-metadata';
import { once } from 'node:events';
import type { Server } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import helmet from 'helmet';
import { connectNats } from '#lib/bus';
import type { Logger } from '#lib/replica';
import { limits } from '#lib/wire';
import { ClusterAccess } from './cluster-access';
import { FailureFilter } from './failures';
import { GatewayModule } from './gateway.module';

const consoleFolder = join(__dirname, '../../console');
const retryMs = 500;

/** A copy whose port is taken stands by for it, as the other services do for their seats. */
async function listenWhenFree(server: Server, url: URL, logger: Logger, signal: AbortSignal): Promise<void> {
  for (let tries = 0; ; tries++) {
    try {
      await once(server.listen(Number(url.port || 80), url.hostname.replace(/^\[|\]$/g, '')), 'listening');
      return logger.info({ address: server.address() }, 'Serving HTTP');
    } catch (error) {
      if (tries === 0) logger.warn({ reason: (error as Error).message }, 'Cannot serve HTTP yet');
    }
    await sleep(retryMs, undefined, { signal });
  }
}

export async function startGateway(
  { natsUrl, httpUrl }: { natsUrl: string; httpUrl: URL },
  logger: Logger,
): Promise<{ stop(): Promise<void> }> {
  const nats = await connectNats(natsUrl, { ignoreAuthErrorAbort: true });
  const app = await NestFactory.create<NestExpressApplication>(GatewayModule.over(new ClusterAccess(nats)), {
    logger: false,
    abortOnError: false,
    bodyParser: false,
    forceCloseConnections: true,
  });
  // TLS, and so HSTS, is left to a proxy in front.
  const directives = {
    'upgrade-insecure-requests': null,
    'font-src': ["'self'"],
    'style-src': ["'self'", "'unsafe-inline'"],
  };
  app.use(helmet({ strictTransportSecurity: false, contentSecurityPolicy: { directives } }));
  app.useStaticAssets(consoleFolder);
  app.useBodyParser('json', { limit: limits.requestBytes });
  app.useGlobalFilters(new FailureFilter(logger));
  await app.init();
  const stopping = new AbortController();
  const listening = listenWhenFree(app.getHttpServer(), httpUrl, logger, stopping.signal).catch(() => {});
  return {
    async stop(): Promise<void> {
      stopping.abort();
      await listening;
      await app.close();
      await nats.close();
    },
  };
}
