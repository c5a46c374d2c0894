import type { NoEstimate, Outlook } from '#contracts';
import { limits } from '#contracts/wire';

const messages: Record<NoEstimate['code'], string> = {
  'unknown-length': 'Its start depends on work that states no maxRuntime, and whose like has not run before.',
  'little-history':
    'Its start depends on work that states no maxRuntime, and too few like jobs have run as long.',
  uncertain: 'Its start depends on work that states no maxRuntime, and like jobs differ too much in length.',
  'no-start': `As things stand, it does not start within ${limits.forecastSeconds / 86_400} days.`,
  budget: 'There is more work before it than a forecast may go through.',
  pending: 'A forecast is being made; ask again in a moment.',
  unavailable: "The forecast failed; the scheduler's log has the details.",
};

export function noEstimate(code: NoEstimate['code']): Outlook {
  return { noEstimate: { code, message: messages[code] } };
}
