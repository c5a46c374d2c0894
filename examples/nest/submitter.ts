// Runs a command as an app, and waits for its end.
//   npx tsc -p examples/nest && node dist/examples/nest/submitter.js COMMAND...
import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { AppView } from 'allot-scheduler';
import { AllotModule, Client } from 'allot-scheduler/nest';

@Injectable()
class Jobs {
  constructor(private readonly allot: Client) {}

  async run(command: string[]): Promise<AppView> {
    let { app } = await this.allot.call('app.submit', { tasks: [{ command }] });
    for await (const change of this.allot.follow(app.id)) app = change.app;
    return app;
  }
}

@Module({ imports: [AllotModule.forRoot()], providers: [Jobs] })
class AppModule {}

async function main(): Promise<void> {
  const nest = await NestFactory.createApplicationContext(AppModule, { logger: ['error', 'warn'] });
  const { id, state } = await nest.get(Jobs).run(process.argv.slice(2));
  console.log(id, state);
  process.exitCode = state === 'succeeded' ? 0 : 1;
  await nest.close();
}

void main();
