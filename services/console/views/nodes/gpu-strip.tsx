import type { ReactNode } from 'react';
import type { GpuView, NodeView } from '#contracts';
import { colorOfUser } from '../../parts/colors';
import { amountOf, number, portion } from '../../parts/format';

/** Why a GPU gets nothing new, if that is so. */
export const whyOut = ({ drained, out }: GpuView): string =>
  [drained && 'drained by an admin', out && 'taken out by the node'].filter(Boolean).join(' and ');

/** Filled by each tenant's share, in the colour of its user. One that takes only memory gets a sliver. */
export function GpuCell({ gpu }: { gpu: GpuView }): ReactNode {
  const { index, tenants, tenantsLeftOut, drained, out } = gpu;
  const parts = [
    whyOut(gpu),
    ...tenants.map(({ app, user, share }) => `${number(share)} for ${app} of ${user}`),
    tenantsLeftOut && `${number(tenantsLeftOut)} more`,
  ];
  const label = `GPU ${index}: ${parts.filter(Boolean).join(', ') || 'idle'}`;
  return (
    <span className="gpu" role="img" aria-label={label} title={label} data-drained={drained} data-out={out}>
      {tenants.map(({ user, share, leaving }, place) => (
        <i
          key={place}
          data-leaving={leaving}
          style={{ height: portion(share || 0.1, 1), backgroundColor: colorOfUser(user) }}
        />
      ))}
    </span>
  );
}

export function GpuStrip({ node: { used, total, gpus = [] } }: { node: NodeView }): ReactNode {
  if (amountOf(total, 'gpu') === 0 && gpus.length === 0) return <span className="muted">–</span>;
  return (
    <span className="gpus">
      <span className="muted">
        {number(amountOf(used, 'gpu'))} / {number(amountOf(total, 'gpu'))}
      </span>
      {gpus.map((gpu) => (
        <GpuCell key={gpu.index} gpu={gpu} />
      ))}
    </span>
  );
}
