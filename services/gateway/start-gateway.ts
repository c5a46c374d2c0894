import 'reflect-metadata';
import { join } from 'node:path';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import compression from 'compression';
import type { NextFunction, Request, Response } from 'express';
import helmet from 'helmet';
import { connectNats } from '#runtime/nats/connect';
import { watchfulPingMs } from '#runtime/nats/nats-bus';
import { publicUrlOf } from '#runtime/nats/url';
import { type Readiness, healthRoutes } from '#runtime/nest/health';
import type { Host } from '#runtime/nest/host';
import { listenWhenFree } from '#runtime/nest/listen';
import type { Logger } from '#runtime/replica/ports';
import { BodyReader } from './body-reader';
import { ClusterAccess } from './cluster-access';
import { HttpFailureFilter, HttpFailures } from './failures';
import { GatewayModule } from './gateway.module';
import { GatewayMetrics } from './metrics/gateway-metrics';
import { gatewayProblems } from './readiness';

const consoleFolder = join(__dirname, '../../console');
const schemaFolder = join(__dirname, '../../../schema');

export async function startGateway(
  { natsUrl, httpUrl, readiness }: { natsUrl: string; httpUrl: URL; readiness: Readiness },
  logger: Logger,
): Promise<Host> {
  const nats = await connectNats(natsUrl, { ignoreAuthErrorAbort: true, pingInterval: watchfulPingMs });
  const failures = new HttpFailures(logger);
  const metrics = new GatewayMetrics(failures);
  metrics.answerOn(nats);
  const app = await NestFactory.create<NestExpressApplication>(
    GatewayModule.over(new ClusterAccess(nats, publicUrlOf(natsUrl)), failures, metrics),
    {
      logger: false,
      abortOnError: false,
      bodyParser: false,
      forceCloseConnections: true,
    },
  );
  app.use(metrics.measure);
  // TLS, and so HSTS, is left to a proxy in front.
  const directives = {
    'upgrade-insecure-requests': null,
    'font-src': ["'self'"],
    'style-src': ["'self'", "'unsafe-inline'"],
  };
  app.use(helmet({ strictTransportSecurity: false, contentSecurityPolicy: { directives } }));
  app.use(healthRoutes(readiness));
  // A list shrinks to a tenth or less. A small reply would gain nothing, and an event stream forbids it.
  app.use(compression({ threshold: '8kb' }));
  // These files are named by their content, so a browser never needs to ask for one again.
  app.useStaticAssets(join(consoleFolder, 'assets'), { prefix: '/assets', immutable: true, maxAge: '1y' });
  app.useStaticAssets(consoleFolder);
  // Without `root`, a package that is installed under a folder such as `.nvm` would count as hidden.
  app
    .getHttpAdapter()
    .getInstance()
    .get('/api/openapi.json', (_: Request, response: Response) =>
      response.sendFile('openapi.json', { root: schemaFolder }),
    );
  // What follows depends on the token, so no cache may keep it.
  app.use((_: Request, response: Response, next: NextFunction) => {
    response.setHeader('Cache-Control', 'no-store');
    next();
  });
  app.disable('etag');
  app.useGlobalInterceptors(new BodyReader());
  app.useGlobalFilters(new HttpFailureFilter(failures));
  await app.init();
  const stopTrying = listenWhenFree(app.getHttpServer(), httpUrl, 'HTTP', logger);
  return {
    problems: () => gatewayProblems(nats),
    async stop(): Promise<void> {
      await stopTrying();
      await app.close();
      await nats.close();
    },
  };
}
