import type { Amounts } from '#contracts';
import { formatAmounts, formatSums } from './format-amounts';

test.each<[Amounts, string]>([
  [{}, 'nothing'],
  [{ memory: 0 }, 'nothing'],
  [{ 'gpu.memory': 8192, gpu: 0.5, vcores: 2, memory: 4096 }, '4 GiB, 2 vcores, 0.5 gpu, 8 GiB gpu.memory'],
  [{ memory: 512, vcores: 1 }, '512 MiB, 1 vcore'],
  [{ memory: 1025 }, '1025 MiB'],
  [{ memory: 1536 }, '1.5 GiB'],
  [{ memory: 2 ** 21 }, '2 TiB'],
  [{ memory: 2 ** 20 + 1024 }, '1025 GiB'],
  [{ vcores: 0.1 + 0.2 }, '0.3 vcores'],
  [{ 'example.com/x.memory': 2048 }, '2048 example.com/x.memory'],
])('%j reads %s', (amounts, text) => {
  expect(formatAmounts(amounts)).toBe(text);
});

test.each<[Amounts, string]>([
  [{ memory: 3735553, vcores: 1200.5 }, '3.56 TiB, 1200.5 vcores'],
  [{ memory: 16385, 'gpu.memory': 16384 }, '16.00 GiB, 16 GiB gpu.memory'],
  [{ memory: 2 ** 30 * 1.25 }, '1.25 PiB'],
  [{ memory: 9999 }, '9999 MiB'],
  [{ memory: 1535.7 }, '1.5 GiB'],
  [{ licences: 123456 }, '123456 licences'],
])('as a sum, %j reads %s', (amounts, text) => {
  expect(formatSums(amounts)).toBe(text);
});
