// Submits an app with Nest's ClientProxy. The pattern is the subject.
import { randomUUID } from 'node:crypto';
import { ClientProxyFactory, Transport } from '@nestjs/microservices';
import { firstValueFrom, timeout } from 'rxjs';
import { natsOptions, user } from './nats-options.mjs';

const app = { id: randomUUID(), name: 'from-nest', tasks: [{ command: ['echo', 'hello'] }] };

const proxy = ClientProxyFactory.create({ transport: Transport.NATS, options: natsOptions });
const reply = await firstValueFrom(proxy.send(`allot.v1.call.app.submit.${user}`, app).pipe(timeout(10_000)));
await proxy.close();

// A refusal is a reply like any other, not an error of the observable.
if (!reply.ok) throw new Error(reply.error.message);
console.log(reply.app.id);
