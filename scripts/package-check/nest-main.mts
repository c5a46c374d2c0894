// A user's Nest app, which the check makes the `src/main.ts` of a new project. It stops itself in the middle of a handler.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { Catch, Controller, Injectable, Module } from '@nestjs/common';
import { APP_FILTER, NestFactory } from '@nestjs/core';
import { type AsyncMicroserviceOptions, type MicroserviceOptions } from '@nestjs/microservices';
import { Ctx, EventPattern, Payload } from '@nestjs/microservices';
import { Client } from 'allot-scheduler';
import { ALLOT_TRANSPORT, AllotContext, AllotModule, AllotTransport } from 'allot-scheduler/nest';
import type { AllotEvent, AllotEvents, Cursor, CursorStore } from 'allot-scheduler/nest';

@Injectable()
class FileStore implements CursorStore {
  load(): Cursor | undefined {
    return existsSync('cursor.json') ? JSON.parse(readFileSync('cursor.json', 'utf8')) : undefined;
  }

  save(cursor: Cursor): void {
    writeFileSync('cursor.json', JSON.stringify(cursor));
  }
}

@Catch()
class SilentFilter {
  async catch(): Promise<void> {}
}

@Controller()
class Apps {
  constructor(private readonly allot: Client) {}

  @EventPattern('app.*', ALLOT_TRANSPORT)
  any(event: AllotEvents['app.*']): void {
    console.log(event.type, event.app);
    // @ts-expect-error Types that failed to resolve would be `any`, and allow this.
    event.app satisfies number;
  }

  // Nest 12's first overload, for typed patterns, takes no typed second parameter.
  @EventPattern<string>('app.ended')
  async ended(@Payload() event: AllotEvent<'app.ended'>, @Ctx() context: AllotContext): Promise<void> {
    if (context.attempt === 1) throw new Error('Not yet');
    if (event.app === 'first') await submitAndKill(this.allot, 'second');
    process.kill(process.pid, 'SIGTERM');
    await sleep(300);
    const { app } = await this.allot.call('app.get', { id: event.app });
    console.log(`finished ${app.id} of ${event.user}`);
  }
}

@Module({
  imports: [
    AllotModule.forRootAsync({
      extraProviders: [FileStore],
      inject: [FileStore],
      useFactory: (cursorStore: FileStore) => ({ cursorStore }),
    }),
  ],
  controllers: [Apps],
  providers: [{ provide: APP_FILTER, useClass: SilentFilter }],
})
class AppModule {}

async function submitAndKill(client: Client, id: string): Promise<void> {
  await client.call('app.submit', { id, open: true });
  await client.call('app.kill', { id });
}

async function main(): Promise<void> {
  const loaded = Object.keys(createRequire(process.argv[1]).cache);
  if (loaded.some((file) => file.includes('allot-scheduler/node_modules/@nestjs')))
    throw new Error('The package loaded a second Nest.');

  if (process.argv[2] === 'hybrid') {
    const app = await NestFactory.create(AppModule, { logger: ['error'] });
    app.connectMicroservice<MicroserviceOptions>(
      { strategy: app.get(AllotTransport) },
      { inheritAppConfig: true },
    );
    await app.enableShutdownHooks().startAllMicroservices();
    await app.listen(0, '127.0.0.1');
    await submitAndKill(app.get(Client), 'first');
  } else {
    const app = await NestFactory.createMicroservice<AsyncMicroserviceOptions>(AppModule, {
      inject: [AllotTransport],
      useFactory: (strategy: AllotTransport) => ({ strategy }),
      logger: ['error'],
    });
    await app.enableShutdownHooks().listen();
  }
}

void main();
