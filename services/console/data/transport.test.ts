import { exchange } from './transport';

/** Requests that have been sent, and that nobody has answered or given up. */
let open: { url: string; answer: () => void }[];

beforeEach(() => {
  jest.useFakeTimers();
  open = [];
  jest.spyOn(globalThis, 'fetch').mockImplementation(async (url, init) => {
    init!.signal!.throwIfAborted();
    const request = { url: url as string, answer: () => {} };
    open.push(request);
    await new Promise<void>((resolve, reject) => {
      request.answer = resolve;
      init!.signal!.addEventListener('abort', () => reject(new Error('aborted')));
    }).finally(() => open.splice(open.indexOf(request), 1));
    return { status: 200, json: async () => ({ ok: true }) } as Response;
  });
});
afterEach(async () => {
  await jest.runAllTimersAsync();
  jest.useRealTimers();
  jest.restoreAllMocks();
});

const outcomeOf = (path: string, init = {}) =>
  exchange(path, init).then(
    () => 'answered',
    () => 'failed',
  );
const sent = () => open.map(({ url }) => url.replace('api/', ''));

test('slow calls leave a connection for the probe, and the rest follow in order', async () => {
  const left = new AbortController();
  for (const name of 'abcde') void outcomeOf(name);
  const givenUp = outcomeOf('f', { signal: left.signal });
  for (const name of ['g', 'h', 'cluster.get']) void outcomeOf(name);
  expect(sent()).toEqual([...'abcde', 'cluster.get']);
  left.abort();
  open[0]!.answer();
  await jest.advanceTimersByTimeAsync(1);
  expect(await givenUp).toBe('failed');
  expect(sent()).toEqual([...'bcde', 'cluster.get', 'g']);
});

test('the probe is given up after seconds, and a slow call only after the gateway would have refused it', async () => {
  const [probe, slow, hung] = ['cluster.get', 'audit.usage', 'app.list'].map((path) => outcomeOf(path));
  await jest.advanceTimersByTimeAsync(8000);
  expect(await probe).toBe('failed');
  await jest.advanceTimersByTimeAsync(34_000);
  open[0]!.answer();
  expect(await slow).toBe('answered');
  await jest.advanceTimersByTimeAsync(3000);
  expect(await hung).toBe('failed');
});
