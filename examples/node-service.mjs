// The least that a node service does: it publishes what its machine has, again and again. Apps get leases on it.
//   node examples/node-service.mjs NAME
import { availableParallelism, totalmem } from 'node:os';
import { connect } from 'nats';
import { natsOptions } from './nats-options.mjs';

const node = process.argv[2] ?? 'example-node';
const resources = { memory: Math.floor(totalmem() / 2 ** 20), vcores: availableParallelism() };

const nats = await connect({ ...natsOptions, maxReconnectAttempts: -1 });
const beat = () => nats.publish(`allot.v1.heartbeat.${node}`, JSON.stringify({ resources, expiry: '10s' }));
beat();
setInterval(beat, 2000);
console.log(`Publishing heartbeats for ${node}. Ten seconds after they stop, the node is lost.`);
