import type { QueueOrder } from '#contracts';
import { limits } from '#contracts/wire';
import * as forms from '../forms';

export const count = forms.wholeNumber(0, limits.priority);
/** Of one queue or user. */
export const parallelApps = forms.strictInYarn(count, /^[+-]?\d+$/, 'write digits alone, with no spaces');
export const state = forms.strictInYarn(
  forms.choice('RUNNING or STOPPED', { running: 'running', stopped: 'stopped' }),
  /^\w+$/,
  'write RUNNING or STOPPED, with no spaces',
);
export const queueOrder = forms.strictInYarn(
  forms.choice<QueueOrder>('utilization or priority-utilization, as this queue is a parent', {
    utilization: 'utilization',
    'priority-utilization': 'priority',
  }),
  /^\s*(priority-)?utilization\s*$/,
  'write utilization or priority-utilization, in lower case',
);
