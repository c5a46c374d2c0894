import type { EventRule } from '../rule';

export const order: EventRule = (ledger, event) => {
  const atMs = event.atMs - (event.type === 'clock.set' ? event.byMs : 0);
  if (event.seq !== ledger.seq + 1) return `it follows position ${ledger.seq}`;
  return atMs < ledger.atMs ? 'time has gone back' : undefined;
};

/** An event was asked for by someone, or follows from an earlier one. */
export const origin: EventRule = (_, event) => {
  const { by, cause } = event as { by?: string; cause?: number };
  if ((by === undefined) === (cause === undefined)) return 'it needs exactly one of by and cause';
  return cause === undefined || (cause >= 1 && cause < event.seq) ? undefined : `its cause is ${cause}`;
};

export const writer: EventRule = (_, { type, writer: actual }) => {
  const owners: Record<string, string> = {
    config: 'queue-config',
    budget: 'scheduler',
    'budget.carried': 'queue-config',
    node: 'node-registry',
    maintenance: 'node-registry',
    hold: 'scheduler',
    queue: 'scheduler',
    preemption: 'scheduler',
    reservation: 'scheduler',
    room: 'scheduler',
    'preemption.proposed': 'preemption',
    'container.granted': 'scheduler',
    'container.warned': 'scheduler',
    'container.spared': 'scheduler',
    'container.stuck': 'scheduler',
    'container.idle': 'scheduler',
    'container.cleared': 'scheduler',
    gpus: 'scheduler',
  };
  const owner = owners[type] ?? owners[type.split('.')[0]!];
  if (owner === undefined && actual === 'preemption') return `preemption wrote ${type}`;
  return owner === undefined || owner === actual ? undefined : `${actual} wrote ${type}`;
};

/** An event makes only what does not exist, and names only what does. */
export const knownNames: EventRule = (ledger, event) => {
  if ('node' in event && ledger.nodes.has(event.node) === (event.type === 'node.registered'))
    return `${event.type} cannot name the node ${event.node}`;
  if (
    'app' in event &&
    event.app !== undefined &&
    ledger.apps.has(event.app) === (event.type === 'app.submitted')
  )
    return `${event.type} cannot name the app ${event.app}`;
  if ((event.type === 'container.granted' || event.type === 'hold.placed') && !ledger.task(event))
    return `there is no task ${event.task}`;
  if (event.type === 'app.ended' && ledger.apps.get(event.app)?.ended) return `${event.app} has ended before`;
  const hold = event.type === 'hold.ended' ? event.cause : 'hold' in event ? event.hold : undefined;
  if (hold !== undefined && !ledger.holds.has(hold)) return `there is no hold ${hold}`;
  if (event.type === 'room.released' && !ledger.bookings.rooms.has(event.cause))
    return `no room was reserved at ${event.cause}`;
  if ('container' in event && !ledger.container(event.container)) return `${event.container} is not live`;
  return undefined;
};
