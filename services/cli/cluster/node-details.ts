import type { NodeView } from '#client';

const maxNamed = 4;

const some = (names: string[]): string =>
  names.slice(0, maxNamed).join(', ') +
  (names.length > maxNamed ? ` and ${names.length - maxNamed} more` : '');

function problemOf({ state, accepting = true, problem }: NodeView): string | undefined {
  if (state === 'lost') return undefined;
  // Quoted, so that what a node says cannot pass for our words.
  const why = problem === undefined ? '' : `: ${JSON.stringify(problem)}`;
  if (state === 'silent') return 'silent: nothing new starts there until its agent is back';
  if (!accepting) return `takes no new work${why}`;
  return why ? `has a problem${why}` : undefined;
}

export function maintenanceOf({ maintenance = [] }: NodeView): string[] {
  return maintenance.map(({ state, at, until, reason, devices = {} }) => {
    const instances = Object.entries(devices).map(([device, all]) => `${device}[${all.join(',')}] `);
    const when = `${state === 'started' ? 'drained since' : 'to be drained at'} ${at}${until ? `, until ${until}` : ''}`;
    return `${instances.join('')}${when}${reason === undefined ? '' : `: ${JSON.stringify(reason)}`}`;
  });
}

function stuckOf({ stuck }: NodeView): string | undefined {
  return (
    stuck &&
    `stuck, though told to stop: ${some(stuck.map(({ container, app }) => `${container} of ${app}`))}`
  );
}

function trustOf({ runsFor }: NodeView): string | undefined {
  if (!runsFor || runsFor.includes('*')) return undefined;
  return `runs only the commands of ${some(['admins', ...runsFor])}`;
}

function limitsOf({ enforces = {} }: NodeView): string | undefined {
  const limits = Object.entries(enforces);
  const held = limits.filter(([, means]) => means !== 'none').map(([limit, means]) => `${limit} by ${means}`);
  const free = limits.filter(([, means]) => means === 'none').map(([limit]) => limit);
  const parts = [
    held.length > 0 ? `enforces ${held.join(', ')}` : [],
    free.length > 0 ? `does not enforce ${free.join(', ')}` : [],
  ];
  return parts.flat().join('; ') || undefined;
}

/** What does not fit in the table of nodes. Nodes of which the same is true share a line. */
export function detailLines(nodes: NodeView[]): string[] {
  const idsByDetail = new Map<string, string[]>();
  for (const detailOf of [problemOf, maintenanceOf, stuckOf, trustOf, limitsOf]) {
    for (const node of nodes) {
      for (const detail of [detailOf(node) ?? []].flat()) {
        if (!idsByDetail.has(detail)) idsByDetail.set(detail, []);
        idsByDetail.get(detail)!.push(node.id);
      }
    }
  }
  return [...idsByDetail].map(([detail, ids]) => `${some(ids)}: ${detail}`);
}
