import { join } from 'node:path';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import type { Forecast } from '#audit/forecast/forecast';
import type { Newcomer } from '#audit/forecast/trial';
import { ProcessSettings } from '#runtime/nest/connections';
import { type ThreadResult, fromThreadResult } from '#runtime/nest/thread-errors';
import { workerFor } from '#runtime/nest/worker-pool';
import { Faults } from '#runtime/replica/faults';
import type { ForecastOrder } from './forecast.worker';
import type { Forecaster } from './forecasts';

const idleMs = 60_000;
const heapMb = 1024;
/** A trial minds its own budget. This ends a thread that hangs, or loads for too long. */
const giveUpMs = 60_000;

/** Makes forecasts in a worker thread of their own, which ends when nobody has asked for a minute. */
@Injectable()
export class ForecastThread implements Forecaster, OnModuleInit, OnApplicationShutdown {
  private readonly worker = workerFor(join(__dirname, 'forecast.worker.js'), idleMs, { heapMb });

  constructor(
    private readonly settings: ProcessSettings,
    private readonly faults: Faults,
  ) {}

  onModuleInit(): void {
    this.worker.on('error', (error: unknown) =>
      this.faults.report(error, 'The thread that makes forecasts ended'),
    );
  }

  async make(nowMs: number, newcomer?: Newcomer): Promise<Forecast> {
    const order: ForecastOrder = { databaseUrl: this.settings.databaseUrl, nowMs, newcomer };
    const options = { name: 'make', signal: AbortSignal.timeout(giveUpMs) };
    return fromThreadResult((await this.worker.run(order, options)) as ThreadResult<Forecast>);
  }

  onApplicationShutdown(): Promise<void> {
    return this.worker.destroy();
  }
}
