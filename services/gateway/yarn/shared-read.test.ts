import { setImmediate as turn } from 'node:timers/promises';
import { sharedRead } from './shared-read';

test('those who come during a run share the next, even if that run fails', async () => {
  const runs: { resolve: (value: string) => void; reject: (error: Error) => void }[] = [];
  const read = sharedRead(() => new Promise<string>((resolve, reject) => runs.push({ resolve, reject })));
  const first = read();
  await turn();
  const later = [read(), read()];
  await turn();
  expect(runs).toHaveLength(1);

  runs[0]!.reject(new Error('lost'));
  await expect(first).rejects.toThrow('lost');
  await turn();
  runs[1]!.resolve('fresh');
  expect(await Promise.all(later)).toEqual(['fresh', 'fresh']);
  expect(runs).toHaveLength(2);
});
