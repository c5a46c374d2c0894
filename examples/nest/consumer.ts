// Prints the end of each of the user's apps, and keeps its place in a file.
//   npx tsc -p examples/nest && node dist/examples/nest/consumer.js CURSOR_FILE
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { type AsyncMicroserviceOptions, EventPattern } from '@nestjs/microservices';
import {
  type AllotEvent,
  AllotModule,
  AllotTransport,
  type Cursor,
  type CursorStore,
} from 'allot-scheduler/nest';

const file = process.argv[2] ?? 'cursor.json';

const cursorStore: CursorStore = {
  load: () => (existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Cursor) : undefined),
  save(cursor): void {
    // A crash leaves the old cursor or the new one, never half of one.
    writeFileSync(`${file}.new`, JSON.stringify(cursor), { flush: true });
    renameSync(`${file}.new`, file);
  },
};

@Controller()
class Apps {
  @EventPattern('app.ended')
  ended(event: AllotEvent<'app.ended'>): void {
    console.log(event.app, event.state);
  }
}

@Module({ imports: [AllotModule.forRoot({ cursorStore })], controllers: [Apps] })
class AppModule {}

async function main(): Promise<void> {
  const nest = await NestFactory.createMicroservice<AsyncMicroserviceOptions>(AppModule, {
    inject: [AllotTransport],
    useFactory: (strategy: AllotTransport) => ({ strategy }),
    logger: ['error', 'warn'],
  });
  await nest.enableShutdownHooks().listen();
}

void main();
