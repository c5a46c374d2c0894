import { once } from 'node:events';
import { type IncomingMessage, type ServerResponse, createServer, get } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setImmediate as turn } from 'node:timers/promises';
import type { Client } from '#client';
import { limits } from '#contracts/wire';
import { EventStream } from './event-stream';
import { relayEvents } from './relay-events';

const server = createServer();
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
beforeEach(() => jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate'] }));
afterEach(() => jest.useRealTimers());
afterAll(() => server.close().closeAllConnections());

async function relay(call: (...args: any[]) => Promise<object>) {
  const request = get({ host: '127.0.0.1', port: (server.address() as AddressInfo).port, agent: false });
  const response = (await once(server, 'request'))[1] as ServerResponse;
  const caller = { call } as unknown as Client;
  const ended = relayEvents(caller, {}, new EventStream(response), () => Promise.resolve(true)).catch(
    () => {},
  );
  const reader = (await once(request, 'response'))[0] as IncomingMessage;
  return { response, reader: reader.on('error', () => {}), ended };
}

test('a reader that stalls holds one page, and is cut', async () => {
  const text = 'x'.repeat(limits.pageBytes);
  let seq = 0;
  const { response, ended } = await relay(async () => {
    await turn();
    return { events: [{ type: 'app.ended', seq: ++seq, text }], seq, epoch: 1 };
  });
  for (let turns = 0; turns < 300; turns++) await turn();
  // The kernel's buffers take the first few.
  expect(seq).toBeLessThan(50);
  expect(response.writableLength).toBeLessThan(2 * limits.pageBytes);
  jest.advanceTimersByTime(1000 * limits.streamStallSeconds);
  await ended;
  expect(jest.getTimerCount()).toBe(0);
});

test('a quiet stream gets comments, and a reader that leaves ends the wait', async () => {
  const { reader, ended } = await relay(async (_, { wait }, { signal }) => {
    if (wait) await once(signal, 'abort');
    signal.throwIfAborted();
    return { events: [], seq: 7, epoch: 2 };
  });
  const next = async () => String((await once(reader, 'data'))[0]);
  expect(await next()).toBe('retry: 1000\nid: 7-2\nevent: position\ndata: {"seq":7,"epoch":2}\n\n');
  jest.advanceTimersByTime(10_000);
  expect(await next()).toBe(': keep-alive\n\n');
  reader.destroy();
  await ended;
  expect(jest.getTimerCount()).toBe(0);
});
