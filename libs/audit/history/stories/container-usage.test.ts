import { describeUsage } from './container-usage';

test('a job that never touched its GPU used no GPU memory', () => {
  expect(describeUsage([{ cpuSeconds: 2, peakMemory: 4, gpuUtilization: 0, peakGpuMemory: 0 }], 1)).toBe(
    " It used 2 s of CPU time, a peak of 4 MiB of memory, 0% of the GPUs' time and no GPU memory.",
  );
});
