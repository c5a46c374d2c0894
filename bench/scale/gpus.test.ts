import { gpuWorkload } from './gpu-workload';
import { runGpus } from './gpus';

test('the GPU workload has shares and gangs, and gets its claimants room by guarantee and by priority', () => {
  const tasks = gpuWorkload(50).claimants.map(({ spec }) => spec.tasks![0]!);
  expect(tasks.some(({ gang }) => gang)).toBe(true);
  expect(tasks.some(({ resources }) => resources!.gpu === 0.25)).toBe(true);
  expect([...runGpus(50, () => 0).reasons]).toEqual(expect.arrayContaining(['guarantee', 'priority']));
});
