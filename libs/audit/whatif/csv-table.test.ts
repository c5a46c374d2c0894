import { gzipSync } from 'node:zlib';
import { decodeFile } from '#config/text-file/decode-file';
import { readOpenb } from './openb';
import { readTrace } from './trace';
import { readJsonLines } from './trace-lines';

const [header, cpuNode, gpuNode] = [
  'sn,cpu_milli,memory_mib,gpu,model',
  'n1,32000,1024,0,',
  'n2,64000,2048,2,T4',
];
const clean = `${header}\n${cpuNode}\n${gpuNode}\n`;
const pods =
  'name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,creation_time,deletion_time,scheduled_time';
const app = '{"app":"a","tasks":[{"runtime":1}]}';

const textOf = (content: string | Buffer) => decodeFile(Buffer.from(content));
const traceOf = (content: string | Buffer) =>
  readTrace([
    { name: 'f', text: textOf(content) },
    { name: 'apps', text: app },
  ]);
const semicolons = clean.replaceAll(',', ';');

test.each([
  ['a title', `[Draft] Nodes by "cpu_milli, 2030\n,,,,\n${clean}`],
  ['details of the export', `# Exported\nSorted by,cpu_milli\n${clean}# End\n`],
  ['a Markdown fence', `\`\`\`csv\n${clean}\`\`\`\n`],
  ["Excel's sep= line", `sep=|\r\n${clean.replaceAll(',', '|')}`],
  ['names as words', clean.replace(header, 'SN,CPU Milli,memoryMiB,GPU,Model')],
  ['everything in quotes', clean.replace(/.+/g, (line) => `" ${line.replaceAll(',', ' "," ')} "`)],
  ['empty rows and columns', `${clean.replace(/.+/g, ',$&,,')},,,,,,,\n`],
  ['a trailing separator in the rows alone', `${header}\n${cpuNode},\n${gpuNode},\n`],
  ['a trailing separator in the header alone', clean.replace('model', 'model,')],
  ['tabs, less those at the end', clean.replaceAll(',', '\t').replaceAll('\t\n', '\n')],
  ['other separators in a note', `${header},note\n${cpuNode},a; b\n${gpuNode},5" disk\tb\n`],
  ['a second header', `${header}\n${cpuNode}\n\uFEFF${header}\n${gpuNode}\n`],
  ['old Mac line ends', `Nodes\n${clean}`.replaceAll('\n', '\r')],
  ['UTF-16', Buffer.from(`\uFEFF${clean.replaceAll(',', '\t')}`, 'utf16le')],
  ['Windows-1252', Buffer.from(`Unités\n${semicolons.replaceAll('000', '\u00A0000')}`, 'latin1')],
  ['thousands points', semicolons.replace(/(\d)(\d{3};)/g, '$1.$2')],
])('a list is read with %s', (_, content) => {
  expect(readOpenb('f', textOf(content), []).map(({ item }) => item)).toEqual([
    { node: 'n1', at: 0, resources: { memory: 1024, vcores: 32, gpu: 0 } },
    { node: 'n2', at: 0, resources: { memory: 2048, vcores: 64, gpu: 2 }, attributes: { model: 'T4' } },
  ]);
  expect(traceOf(content).inputs).toHaveLength(3);
});

test.each([
  [`Nodes\r\n\r\n${clean.replace('2048', 'lots')}`, /^f:5: column memory_mib must be a number.*"lots"/],
  [`${cpuNode}\n${header}\n${gpuNode}`, /^f:1: is a row above the header/],
  [`${header},GPU\n${gpuNode},4`, /^f:1: has the column "gpu" twice/],
  [`${clean}Signed by Ops`, /^f:4: has 1 cell\(s\), and the header has 5/],
  [clean.replace('32000', '32,000'), /^f:2: has 6 cell.*put quotes/],
  [`${header}\nn1,32,000,1024,0,`, /^f:2: column model holds a count/],
  [`${header}\n,m,MiB,,\n${gpuNode}`, /^f:2: .*row of units/],
  [`${clean}Summe,96000,3072,2,`, /^f:4: is a row of totals/],
  [`${pods}\np,1,1,0,0,,LS,0,1,0\nq,1,1,0,0,,ls,0,1,0`, /^f:3: column qos is "ls", and "LS"/],
  [Buffer.from(clean.replace('T4', 'Té'), 'latin1'), /^f:3: column model has letters that are not in UTF-8/],
  [Buffer.from(clean, 'utf16le'), /UTF-16 with no byte order mark/],
  [gzipSync(clean), /compressed/],
  [`${'Title\n'.repeat(101)}${clean}`, /below at most 100 lines/],
  [`${clean}n${','.repeat(20_000)}`, /line 4 has over 16384 cells/],
  ['{\n  "node": "n"\n}', /^f:1: each object must be on one line/],
])('a file that cannot be read safely is refused with the cause: %#', (content, message) => {
  expect(() => traceOf(content)).toThrow(message);
});

test('JSON Lines may have comments, a fence, and null for a field that is unset', () => {
  const text = '```json\n// Nodes\n{"node":"n","app":null,"until":null,"resources":{"gpu":1}}\n# End\n```';
  expect([...readJsonLines('f', text)]).toEqual([
    { place: 'f:3', item: { node: 'n', at: 0, resources: { gpu: 1 } } },
  ]);
  expect(traceOf(text).inputs).toHaveLength(2);
});
