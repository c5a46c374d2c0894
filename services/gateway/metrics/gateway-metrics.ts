import type { IncomingMessage, ServerResponse } from 'node:http';
import { hostname } from 'node:os';
import type { NatsConnection } from 'nats';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { subjects } from '#contracts/wire';
import type { MetricsReport } from '#runtime/metrics/report';
import type { HttpFailures } from '../failures';
import { family } from './family';

/** By a path's first segment. A label never holds a caller's text, so no caller can add series. */
const routes = new Map([
  ['api', 'api'],
  ['ws', 'yarn'],
  ['metrics', 'metrics'],
  ['healthz', 'health'],
  ['readyz', 'health'],
]);

function routeOf(url: string): string {
  // A stream lasts for hours, which would swamp the durations of the calls.
  if (/^\/api\/events\/?(\?|$)/i.test(url)) return 'events';
  return routes.get(url.split(/[/?]/, 2)[1]?.toLowerCase() ?? '') ?? 'other';
}

/** What a gateway measures of itself. */
export class GatewayMetrics {
  private readonly registry = new Registry();
  private readonly requests = new Counter({
    name: 'allot_gateway_requests_total',
    help: 'HTTP requests that have ended. The status is 499 if the caller left first.',
    labelNames: ['route', 'status'],
    registers: [this.registry],
  });
  private readonly durations = new Histogram({
    name: 'allot_gateway_request_duration_seconds',
    help: 'From the headers of a request to the end of its response.',
    labelNames: ['route'],
    buckets: [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30],
    registers: [this.registry],
  });
  private readonly open = new Gauge({
    name: 'allot_gateway_open_requests',
    help: 'HTTP requests that are being answered.',
    registers: [this.registry],
  });

  constructor(private readonly failures: HttpFailures) {}

  /** Express middleware, to come before all others. */
  readonly measure = ({ url = '' }: IncomingMessage, response: ServerResponse, next: () => void): void => {
    const route = routeOf(url);
    const stopTimer = this.durations.startTimer({ route });
    this.open.inc();
    response.once('close', () => {
      this.open.dec();
      stopTimer();
      this.requests.inc({ route, status: response.writableEnded ? response.statusCode : 499 });
    });
    next();
  };

  /** So that a scrape of any one gateway has the metrics of all. */
  answerOn(nats: NatsConnection): void {
    nats.subscribe(subjects.metrics, {
      callback: (error, message) => {
        if (error) return;
        // The connection may have closed meanwhile, and the scrape then goes without.
        this.report()
          .then((report) => message.respond(JSON.stringify(report)))
          .catch(() => {});
      },
    });
  }

  async report(): Promise<MetricsReport> {
    const { user, system } = process.cpuUsage();
    const metrics = [
      ...(await this.registry.getMetricsAsJSON()),
      family(
        'allot_internal_errors_total',
        "Faults of Allot's own. The process's log has the stack of each.",
        [[{}, this.failures.internalErrors]],
      ),
      family('allot_process_resident_memory_bytes', 'Resident memory of the process.', [
        [{}, process.memoryUsage.rss()],
      ]),
      family('allot_process_cpu_seconds_total', 'User and system time of the process.', [
        [{}, (user + system) / 1e6],
      ]),
    ];
    return {
      process: `${hostname()}:${process.pid}`,
      services: ['gateway'],
      seats: [],
      ready: true,
      metrics,
    };
  }
}
