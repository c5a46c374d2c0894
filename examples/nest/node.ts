// A node that runs commands as plain processes of this account, so it takes only those of admins and the named users.
//   npx tsc -p examples/nest && node dist/examples/nest/node.js NAME USER...
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { Injectable, Module, type OnApplicationBootstrap } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { StartOrder } from 'allot-scheduler';
import { AllotModule, Client } from 'allot-scheduler/nest';

const [name = 'example-node', ...runsFor] = process.argv.slice(2);

@Injectable()
class Processes implements OnApplicationBootstrap {
  private readonly children = new Map<string, ChildProcess>();

  constructor(private readonly allot: Client) {}

  // At shutdown, the module closes the client, and with it the node.
  async onApplicationBootstrap(): Promise<void> {
    await this.allot.node(name, {
      resources: { memory: '4g', vcores: 4 },
      runsFor,
      start: (container) => this.run(container),
      stop: ({ id }) => process.kill(-this.children.get(id)!.pid!, 'SIGKILL'),
    });
  }

  private async run({ id, command: [program, ...args], env }: StartOrder): Promise<number> {
    // Detached, it leads a process group, which `stop` ends as a whole.
    const child = spawn(program, args, {
      env: { PATH: process.env.PATH, ...env },
      stdio: 'inherit',
      detached: true,
    });
    this.children.set(id, child);
    await once(child, 'exit').finally(() => this.children.delete(id));
    return child.exitCode ?? 128 + constants.signals[child.signalCode!];
  }
}

@Module({ imports: [AllotModule.forRoot()], providers: [Processes] })
class AppModule {}

async function main(): Promise<void> {
  const nest = await NestFactory.createApplicationContext(AppModule, { logger: ['error', 'warn'] });
  nest.enableShutdownHooks();
}

void main();
