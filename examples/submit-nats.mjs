// Submits an app with nothing but a NATS client. The end of the subject says who is asking.
import { randomUUID } from 'node:crypto';
import { connect } from 'nats';
import { natsOptions, user } from './nats-options.mjs';

// With an id, the same request can be sent again if no reply comes.
const app = { id: randomUUID(), name: 'from-nats', tasks: [{ command: ['echo', 'hello'] }] };

const nats = await connect(natsOptions);
const message = await nats.request(`allot.v1.call.app.submit.${user}`, JSON.stringify(app), {
  timeout: 10_000,
});
await nats.close();

const reply = message.json();
if (!reply.ok) throw new Error(reply.error.message);
console.log(reply.app.id);
