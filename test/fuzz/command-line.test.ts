import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { commitsOfExport, exportLines } from '#audit/verify/export-lines';
import { verify } from '#audit/verify/verify';
import { readAddedNodes } from '#audit/whatif/added-nodes';
import { configurationFor, readTrace } from '#audit/whatif/trace';
import { heartbeat } from '#contracts';
import { limits } from '#contracts/wire';
import { nodeCapacity } from '#core/resources/amounts/node-capacity';
import { readAmounts } from '#core/resources/amounts/read-amounts';
import { genesis } from '#runtime/replica/chain';
import { chooseGpus } from '../../services/agent/machine/choose-gpus';
import { GpuInventory } from '../../services/agent/machine/gpu-inventory';
import {
  parseBoards,
  parseProcesses,
  parseSliceDetails,
  parseSlices,
} from '../../services/agent/machine/nvidia-smi-output';
import { offeredResources } from '../../services/agent/machine/offered-resources';
import { readAppFile, readRequestFile } from '../../services/cli/apps/app-file';
import { momentOf } from '../../services/cli/input/moment';
import { bookingFromFile, bookingFromOptions } from '#config/requests/booking';
import { chainAfter } from '../support/log-samples';
import { damaged, fuzz, fuzzText, withOneDamaged } from './fuzz';

const folder = mkdtempSync(join(tmpdir(), 'allot-fuzz-'));
afterAll(() => rmSync(folder, { recursive: true }));
const nowMs = Date.parse('2030-01-01T00:00:00Z');

function saved(text: string): string {
  writeFileSync(join(folder, 'file'), text);
  return join(folder, 'file');
}

const sweep = readFileSync(join(__dirname, '../../examples/sweep.yaml'), 'utf8');
const aliased = 'master: &a {resources: {gpu: 1}, data: [1]}\ntasks: [*a, {<<: *a, name: "b"}]';
// What is read is then sent as JSON.
fuzzText('app files', [sweep, aliased], (text) => JSON.stringify(readAppFile(saved(text))));

fuzzText(
  'reservation files',
  ['queue: a\narrival: in 10m\ndeadline: 2030-01-31 09:00\nstages: [{resources: {gpu: 1}, duration: 1h}]'],
  (text) =>
    JSON.stringify(bookingFromFile(readRequestFile(saved(text), 'reservation', '') as any, {}, nowMs)),
);
fuzz(
  'the options of a reservation',
  withOneDamaged({ at: '2030-01-31T09:00+01:00', until: 'in 40d', for: '2h' }),
  (options) => bookingFromOptions({ queue: 'a', ...options }, nowMs),
);
fuzzText(
  'moments',
  ['2 hours ago', 'yesterday 14:00', '2029-01-31T09:00', '13.11.2029 9am CET', 'last month', '12'],
  (text) => momentOf('--at', text, { nowMs, edge: 'end' }),
);
fuzzText('added nodes', ['4xmemory=64g,vcores=16,rack=a'], (text) => readAddedNodes([text]));

const node = '{"node": "n", "count": 2, "at": "1h", "until": "5h", "resources": {"memory": "64g"}}\n';
const app = '{"app": "a", "at": 10, "queue": "root.ml.a", "tasks": [{"count": 8, "runtime": "3h"}]}\n';
const nodeList = 'sn,cpu_milli,memory_mib,gpu,model\nn1,64000,262144,2,P100\n';
const podList =
  'name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,creation_time,deletion_time,scheduled_time\n' +
  'p1,500,1024,1,460,P100|T4,LS,0,90,10\n';
const readTraces = (...texts: string[]): unknown =>
  configurationFor(readTrace(texts.map((text) => ({ name: 'trace', text }))));
fuzzText('traces', [node + app], readTraces);
fuzzText('lists of nodes', [nodeList], (text) => readTraces(text, podList));
fuzzText('lists of pods', [podList], (text) => readTraces(nodeList, text));

const events = [{ type: 'node.removed', node: 'n' }];
let exported = '';
beforeAll(async () => {
  for await (const line of exportLines(chainAfter(genesis, 2, events))) exported += line;
});
fuzz(
  'exported logs',
  fc.constant(undefined).chain(() => damaged(exported)),
  (text) => verify(commitsOfExport(Readable.from([Buffer.from(text)]))),
);

const boards = `0, GPU-aa, 00000000:01:00.0, 81920, 4, 17, P0, Disabled, NVIDIA A100, SXM
Unable to determine the device handle for GPU1: 0000:02:00.0: Unknown Error
2, [N/A], [N/A], [N/A], [N/A], [Not Supported], P0, [N/A], Orin
`;
fuzzText('the GPUs that nvidia-smi lists', [boards], (text) => {
  const beginning = { scope: {}, earlier: undefined, areHeld: false, hasRebooted: false };
  const { instances, out, problem } = new GpuInventory(beginning, parseBoards(text), 0);
  const offered = offeredResources({ resources: {}, attributes: {} }, { memory: 1 }, instances);
  // The registry must take whatever comes of it, or the node would be lost.
  const { resources } = heartbeat.parse({ ...offered, problem: problem?.slice(0, limits.textLength) });
  const accepted = (): unknown =>
    nodeCapacity(readAmounts(resources, ['gpu'], 'resources'), undefined, ['gpu'], { gpu: out });
  expect(accepted).not.toThrow();
});
fuzzText(
  'the other outputs of nvidia-smi',
  [
    'GPU 0: A100 (UUID: GPU-aa)\n  MIG 1g.5gb     Device  0: (UUID: MIG-bb)\n',
    '<log><gpu><uuid>GPU-aa</uuid><mig_devices><mig_device><index>0</index></mig_device></mig_devices></gpu></log>',
    'GPU-aa, 4242, 1024\n',
  ],
  (text) => [parseSlices(text), parseSliceDetails(text), parseProcesses(text)],
);
fuzzText('CUDA_VISIBLE_DEVICES', ['2,0', 'GPU-a,MIG-GPU-aa/1/0'], (visible) => {
  const { chosen } = chooseGpus(parseBoards(boards), { visible });
  expect(new Set(chosen).size).toBe(chosen.length);
});
