import { csvLinesOf, podRow, rowOf } from './openb';

const header = 'name;cpu_milli;memory_mib;num_gpu;gpu_milli;gpu_spec;qos;deletion_time';

/** Each row is a pod's CPU, memory and time. */
function read(rows: string[][], separator = ';') {
  const lines = rows.map(([cpu, memory, time]) => `p;"${cpu}";"${memory}";0;0;;LS;"${time}"`);
  return csvLinesOf('f', [header, ...lines].join('\n').replaceAll(';', separator))
    .map((line) => rowOf(line, podRow))
    .map((pod) => [pod.cpu_milli, pod.memory_mib, pod.deletion_time]);
}

test.each([
  ['1.048.576', 1_048_576],
  ['1,048,576', 1_048_576],
  ['10,48,576', 1_048_576],
  ['1.024,5', 1024.5],
  ['1,024.5', 1024.5],
  ['1 024,5', 1024.5],
  ['1\u00A0024', 1024],
  ['1\u202F024', 1024],
  ["1'024.5", 1024.5],
  ['1’024', 1024],
  ['0.125', 0.125],
  ['0,125', 0.125],
  [',5', 0.5],
  ['1024.125', 1024.125],
  ['1,024E+03', 1024],
  ['+１２', 12],
])('%s has one reading, whatever the separator', (written, value) => {
  for (const separator of ',;\t') expect(read([['1', '1', written]], separator)).toEqual([[1, 1, value]]);
});

test.each([
  ['0,5', 1024, 1.024],
  ['1.048.576', 1024, 1.024],
  ['0.5', 1.024, 1024],
  ['1.0245', 1.024, 1024],
  ['1,048,576', 1.024, 1024],
])('%s in a later row makes 1.024 mean %d, and 1,024 mean %d', (other, point, comma) => {
  for (const separator of ',;\t') {
    const rows = ['1.024', '1,024', other].map((time) => ['1', '1', time]);
    expect(read(rows, separator).slice(0, 2)).toEqual([
      [1, 1, point],
      [1, 1, comma],
    ]);
  }
});

test('a column of whole numbers decides for the file', () => {
  expect(read([['32.000', '1.024', '3.600']])).toEqual([[32_000, 1024, 3600]]);
  expect(read([['32,000', '1,024', '3.600']])).toEqual([[32_000, 1024, 3.6]]);
});

test('between commas, a point is a decimal point and a comma in quotes parts thousands', () => {
  expect(read([['32.000', '1.024', '1.024']], ',')).toEqual([[32, 1.024, 1.024]]);
  expect(read([['32,000', '1', '1,024']], ',')).toEqual([[32_000, 1, 1024]]);
});

test('amounts may have units', () => {
  expect(read([['1.500m', '1,5 GiB', '1']])).toEqual([[1500, 1536, 1]]);
  expect(read([['500m', '1.024 MiB', '1']])).toEqual([[500, 1024, 1]]);
  expect(read([['1', '1.125Gi', '1']], ',')).toEqual([[1, 1152, 1]]);
});

test.each([
  [['1', '1', '1.024'], /^f:2: column deletion_time is "1.024", which may mean 1024 or 1.024, and no other/],
  [['1', '1', '1,024'], /may mean 1024 or 1.024.*Write 1024 or 1.0240/],
  [['32.000', '1', '1'], /^f:2: column cpu_milli is "32.000", which may mean 32000 or 32,/],
  [['1', '1.125 GiB', '1'], /may mean 1125 or 1.125/],
  [['1', '1.024', '0.5'], /column memory_mib .*disagree: "1.024" at f:2 and "0.5" at f:2/],
  [['1', '1', '1.02.4'], /must be a number.*"1.02.4"/],
  [['1', '1', '10 24'], /must be a number/],
  [['1', '1', '1.024 000'], /must be a number/],
  [['1', '1', '-1.024'], /must be a number/],
  [['8 GiB', '1', '1'], /column cpu_milli must be a number/],
])('%j with semicolons is refused', (row, message) => {
  expect(() => read([row])).toThrow(message);
});
