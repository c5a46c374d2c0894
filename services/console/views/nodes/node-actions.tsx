import type { ReactNode } from 'react';
import type { DeviceInstances, MaintenanceView, NodeView, Request } from '#contracts';
import { call } from '../../data/api';
import { useRights } from '../../data/rights';
import type { Step } from '../../data/steps';
import { Action, Actions, type Plan } from '../../parts/action';
import type { Field, Values } from '../../parts/action-fields';
import { amountOf, counted, time } from '../../parts/format';

type Change = Omit<Request<'node.update'>, 'id'>;

const drainFields: Field[] = [
  { name: 'at', label: 'From', hint: 'Such as "friday 9:00" or "in 2h". Empty: now' },
  { name: 'until', label: 'Until', hint: 'Empty: until it is revived' },
  { name: 'reason', label: 'Reason', hint: 'Shown to those who wait for it' },
];
const timeoutField = {
  name: 'timeout',
  label: 'Stop what still runs after',
  hint: 'Such as 30m, from the start of the drain',
};
const gpuField = { name: 'gpu', label: 'GPU numbers', hint: 'Such as 3, 0,2 or 4-7', required: true };

function partText(devices: DeviceInstances | undefined): string {
  if (!devices) return 'the whole node';
  return Object.entries(devices)
    .map(([device, instances]) => `${device === 'gpu' ? 'GPU' : device} ${instances.join(', ')}`)
    .join(' and ');
}

function windowText({ devices, at, until, reason }: MaintenanceView): string {
  return `${partText(devices)} from ${time(at)}${until ? ` until ${time(until)}` : ''}${reason ? ` (${reason})` : ''}`;
}

function update({ id }: NodeView, change: Change): Step[] {
  const run: Step['run'] = async (signal) => {
    const { node, warnings } = await call('node.update', { id, ...change }, signal);
    const stop = node.drainUntil ? ` They are stopped at ${time(node.drainUntil)}.` : '';
    const windows = (node.maintenance ?? []).map((window) => ` Maintenance: ${windowText(window)}.`);
    return {
      text: `${id} is ${node.state}, with ${counted(node.containers, 'container')}.${stop}${windows.join('')}`,
      warnings,
    };
  };
  return [{ run }];
}

async function changeOf({ gpu, timeout, ...typed }: Values, drain: boolean): Promise<Change> {
  // The reader of times is large, and most visits never need it.
  const { windowOf } = await import('#config/requests/maintenance');
  return { drain, timeout, ...windowOf({ ...typed, gpu: gpu ? [gpu] : undefined }, drain) };
}

async function planDrain(node: NodeView, values: Values): Promise<Plan> {
  const change = await changeOf(values, true);
  const { at, until, devices } = change;
  const limit = Number(values.timeout) ? `${values.timeout} seconds` : values.timeout;
  const fate = limit
    ? `is stopped ${limit} after the drain starts`
    : `goes on until it ends${devices ? '' : ", or until the configuration's drainTimeout if it has one"}`;
  return {
    says: (
      <p>
        Nothing new starts on {devices ? `${partText(devices)} of ${node.id}` : node.id} from{' '}
        {at ? time(at) : 'now'} until {until ? time(until) : 'it is revived'}.
        {at && ' Before that, only work that ends in time starts there.'} What runs there {fate}. The node has{' '}
        {counted(node.containers, 'container')} now.
      </p>
    ),
    steps: update(node, change),
  };
}

async function planRevival(node: NodeView, values: Values): Promise<Plan> {
  const change = await changeOf(values, false);
  const gpus = change.devices?.gpu;
  const planned = (node.maintenance ?? []).filter(
    ({ state, devices }) =>
      state === 'planned' && (gpus ? devices?.gpu?.some((gpu) => gpus.includes(gpu)) : !devices),
  );
  return {
    says: (
      <p>
        This ends the drain of{' '}
        {gpus ? `${partText(change.devices)} of ${node.id}` : `${node.id}, but not that of any single device`}
        .{planned.map(({ at }) => ` It also cancels the drain that is planned for ${time(at)}.`)}
      </p>
    ),
    steps: update(node, change),
  };
}

function planCancellation(node: NodeView, window: MaintenanceView): Plan {
  return {
    says: (
      <p>
        This {window.state === 'planned' ? 'cancels' : 'ends'} the maintenance of {windowText(window)}. Other
        windows stay.
      </p>
    ),
    steps: update(node, { drain: false, at: window.at, devices: window.devices }),
  };
}

/** A lost node keeps its drain, though its state does not tell. */
const mayBeDrained: NodeView['state'][] = ['draining', 'drained', 'lost'];

const noGpuYet: Plan = { says: 'Name the GPUs by their numbers.', steps: [] };

export function NodeActions({ node }: { node: NodeView }): ReactNode {
  const { admin } = useRights();
  const { id, state, maintenance = [] } = node;
  const started = maintenance.filter((window) => window.state === 'started');
  const drainedGpus = [...new Set(started.flatMap(({ devices }) => devices?.gpu ?? []))];
  return (
    <Actions>
      <Action
        label="Drain"
        title={`Drain ${id}`}
        allowed={admin}
        fields={[...drainFields, timeoutField]}
        plan={(values) => planDrain(node, values)}
      />
      <Action
        label="Revive"
        title={`Revive ${id}`}
        allowed={admin && (mayBeDrained.includes(state) || started.some(({ devices }) => !devices))}
        plan={(values) => planRevival(node, values)}
      />
      <Action
        label="Drain GPUs"
        title={`Drain GPUs of ${id}`}
        allowed={admin && (amountOf(node.total, 'gpu') > 0 || node.devicesOut?.gpu !== undefined)}
        fields={[gpuField, ...drainFields]}
        plan={(values) => (values.gpu ? planDrain(node, values) : noGpuYet)}
      />
      <Action
        label="Revive GPUs"
        title={`Revive GPUs of ${id}`}
        allowed={admin && drainedGpus.length > 0}
        fields={[{ ...gpuField, initial: drainedGpus.join(', ') }]}
        plan={(values) => (values.gpu ? planRevival(node, values) : noGpuYet)}
      />
      <Action
        label="Cancel maintenance"
        title={`Cancel maintenance of ${id}`}
        allowed={admin && maintenance.length > 0}
        fields={[
          {
            name: 'window',
            label: 'Window',
            options: maintenance.map((window, place) => [String(place), windowText(window)]),
          },
        ]}
        plan={({ window }) => planCancellation(node, maintenance[Number(window)]!)}
      />
    </Actions>
  );
}
