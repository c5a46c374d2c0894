import type { Configuration, ConfigurationChange, QueueConfiguration } from '#contracts';

// The command line and the console both show changes in these words, so this file imports only types.

/** As in a YAML file, but with no quotes. */
export function shown(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(shown).join(', ')}]`;
  if (value === null) return 'unset';
  if (typeof value !== 'object') return value === '' ? "''" : `${value as string | number | boolean}`;
  return `{${Object.entries(value)
    .map(([key, inner]) => `${key}: ${shown(inner)}`)
    .join(', ')}}`;
}

/** A queue that comes or goes is one change, whose value sums up its settings and starts with its share. */
function isWholeQueue({ key, from, to }: ConfigurationChange): boolean {
  const summary = from === null ? to : to === null ? from : undefined;
  return key.startsWith('root.') && typeof summary === 'string' && /^(weight|capacity)\S* /.test(summary);
}

/** The longest of the paths that a key starts with, or '' for a setting of the cluster. */
function queueOf(key: string, paths: ReadonlySet<string>): string {
  let path = key;
  do path = path.slice(0, Math.max(0, path.lastIndexOf('.')));
  while (path !== '' && !paths.has(path));
  return path;
}

const pathsIn = ({ queues }: QueueConfiguration, path: string): string[] => [
  path,
  ...queues.flatMap((child) => pathsIn(child, `${path}.${child.name}`)),
];

/** The queues of the new configuration whose own settings change: all that `changeGroups` needs of its tree. */
export function changedQueues(changes: ConfigurationChange[], { root }: Configuration): string[] {
  const paths = new Set(pathsIn(root, 'root'));
  const queues = changes.filter((change) => !isWholeQueue(change)).map(({ key }) => queueOf(key, paths));
  return [...new Set(queues)].filter((path) => path !== '');
}

function placed(change: ConfigurationChange, paths: ReadonlySet<string>): [heading: string, line: string] {
  const { key, from, to } = change;
  if (isWholeQueue(change)) return [key, from === null ? `added: ${shown(to)}` : `removed: ${shown(from)}`];
  const path = queueOf(key, paths);
  return [path || 'cluster', `${key.slice(path ? path.length + 1 : 0)}: ${shown(from)} → ${shown(to)}`];
}

/** The changes under a heading for the cluster, and one for each queue. `paths` are the queues that remain. */
export function changeGroups(
  changes: ConfigurationChange[],
  paths: ReadonlySet<string>,
): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const change of changes) {
    const [heading, line] = placed(change, paths);
    if (!groups.has(heading)) groups.set(heading, []);
    groups.get(heading)!.push(line);
  }
  return groups;
}

export function changeLines(changes: ConfigurationChange[], paths: ReadonlySet<string>): string[] {
  return [...changeGroups(changes, paths)].flatMap(([heading, lines]) => [
    heading,
    ...lines.map((line) => `  ${line}`),
  ]);
}
