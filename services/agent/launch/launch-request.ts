import { join } from 'node:path';
import type { StartOrder } from '#contracts';
import { limits } from '#contracts/wire';
import { keyOf } from '../decisions/job-table';
import type { JobHeader, JournalEntry } from '../decisions/journal';
import { outputFileBytes } from '../folder/output-files';
import type { WorkFolder } from '../folder/work-folder';
import { terminalFields } from '../sessions/session-server';
import type { Settings } from '../settings';
import type { JobAccount } from './accounts';
import { writeRemedy } from './failure';
import type { View } from './views';

/** What a monitor is asked. monitor/Monitor.pm says which fields are lists. */
export type MonitorRequest = Record<string, string | number | (string | number)[] | undefined>;

/** Names a container's folder to its processes, and so marks them as its own. */
export const folderVariable = 'ALLOT_FOLDER';

/** The kernel adds this to the thousandths of the machine's memory that a process has, and kills the highest. */
const oomScores = { stated: 100, unstated: 1000 };

export interface Launch {
  order: StartOrder;
  header: JobHeader;
  account: JobAccount;
  folder: WorkFolder;
  view: View | undefined;
  cgroup: string | undefined;
  visibleGpus: string;
  settings: Pick<Settings, 'maxOutputBytes' | 'secretFiles' | 'accounts' | 'sessionTimeoutMs'>;
}

export function headerOf(order: StartOrder, account: string, atMs: number): JobHeader {
  const { id, maxRuntime, grace, memoryLimit, resources, command, cwd, output } = order;
  const gpus = [
    ...new Set(Object.keys(resources).flatMap((key) => /^gpu\[(\d+)\]/.exec(key)?.[1] ?? [])),
  ].map(Number);
  const program = command[0]!.slice(0, 200).toWellFormed();
  return {
    key: keyOf(order),
    id,
    atMs,
    maxRuntime,
    grace,
    memoryLimit,
    vcores: resources.vcores ?? 0,
    gpus,
    program,
    account,
    cwd,
    output,
  };
}

/** Built from nothing, since the agent's own variables hold its credentials. */
function variablesOf({
  order,
  header,
  account,
  folder,
  visibleGpus,
}: Launch): Record<'env' | 'cwd_env', string[]> {
  const path = folder.pathOf(header.key);
  const defaults = {
    PATH: process.env.PATH ?? '/usr/local/bin:/usr/bin:/bin',
    LANG: process.env.LANG ?? 'C.UTF-8',
    USER: account.name,
    LOGNAME: account.name,
    HOME: (account.ids && account.home) ?? join(path, 'work'),
    TMPDIR: join(path, 'tmp'),
    // Makes CUDA number the devices as nvidia-smi does.
    CUDA_DEVICE_ORDER: 'PCI_BUS_ID',
  };
  const given = { ...order.env, CUDA_VISIBLE_DEVICES: visibleGpus, [folderVariable]: path };
  const inCwd = {
    HOME: account.home ?? join(path, 'home'),
    PWD: order.cwd ?? order.caller?.cwd ?? '',
    ...order.caller?.env,
  };
  return {
    env: ([] as string[]).concat(...Object.entries({ ...defaults, ...given })),
    cwd_env: ([] as string[]).concat(...Object.entries(inCwd).filter(([name]) => !(name in given))),
  };
}

function notesOf({ order: { node, cwd, caller, output }, account, settings }: Launch): MonitorRequest {
  const [who, where] = [`${account.name} on ${node}`, cwd ?? caller?.cwd];
  const ownAccount =
    account.ids && settings.accounts.mode !== 'submitter'
      ? ', or have an admin start the agent with --as-submitter'
      : '';
  return {
    scratch_note:
      caller &&
      `${who} cannot enter ${where}, so the command runs in a scratch folder, without your PATH or virtualenv.`,
    read_only_note:
      where &&
      `${who} cannot write in ${where}. ${writeRemedy(account.ids?.uid ?? account.name, where)}, or give ${cwd ? 'another --chdir' : '--chdir or --scratch'}${ownAccount}.`,
    output_note: output && `${who} can no longer write to ${output}`,
  };
}

export function startRequestOf(launch: Launch): MonitorRequest {
  const { order, header, account, folder, view, settings } = launch;
  const cwd = order.cwd ?? order.caller?.cwd;
  return {
    do: 'start',
    key: header.key,
    header: JSON.stringify({ job: header } satisfies JournalEntry),
    journal: folder.journalOf(header.key),
    folder: folder.pathOf(header.key),
    own_folders: ['work', 'tmp', ...(cwd && !account.home ? ['home'] : [])],
    file_bytes: outputFileBytes,
    max_output_bytes: settings.maxOutputBytes,
    // Node takes only signed ids, and Perl only unsigned ones.
    uid: account.ids && account.ids.uid >>> 0,
    gid: account.ids && account.ids.gid >>> 0,
    groups: account.ids?.groups.map((group) => group >>> 0).join(' '),
    secrets: account.ids && !account.isMadeUp ? settings.secretFiles : undefined,
    view: view?.name,
    replaced_files: view?.replacedFiles,
    hidden_devices: view?.hiddenDevices,
    cgroup: launch.cgroup,
    oom_score: order.memoryLimit === undefined ? oomScores.unstated : oomScores.stated,
    command: order.command,
    cwd,
    output: order.output,
    stdin: order.stdin ? 1 : undefined,
    ...terminalFields(order.terminal),
    most_sessions: limits.sessions,
    buffer_bytes: limits.sessionBufferBytes,
    timeout_ms: settings.sessionTimeoutMs,
    ...variablesOf(launch),
    ...notesOf(launch),
  };
}

export function encodeRequest(request: MonitorRequest): Buffer {
  // Plain loops: `flat` and `flatMap` took a fifth of the agent's time for a launch.
  const texts: string[] = [];
  for (const [name, values = []] of Object.entries(request))
    for (const value of typeof values === 'object' ? values : [values]) texts.push(name, String(value));
  const bytes = Buffer.allocUnsafe(texts.reduce((sum, text) => sum + 4 + Buffer.byteLength(text), 4));
  let offset = bytes.writeUInt32BE(bytes.length - 4);
  for (const text of texts) {
    const length = bytes.write(text, offset + 4);
    offset = bytes.writeUInt32BE(length, offset) + length;
  }
  return bytes;
}
