import { adjust, go } from '../data/address';
import { views } from './views';

const focus = (selector: string): void => document.querySelector<HTMLElement>(selector)?.focus();

const actions = new Map<string, () => void>([
  ...views.map(({ name }, place) => [String(place + 1), (): void => go(name)] as const),
  ['t', (): void => focus('input[type=range]')],
  ['g', (): void => focus('[role=grid]')],
  ['/', (): void => focus('input[type=search]')],
  ['l', (): void => adjust({ at: undefined })],
  ['Escape', (): void => adjust({ id: undefined })],
]);

function press(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches('input:not([type=range]), select')) {
    if (event.key === 'Escape') target.blur();
    return;
  }
  const action = actions.get(event.key);
  if (!action) return;
  event.preventDefault();
  action();
}

/** Gives the function that ends it. */
export function listenForShortcuts(): () => void {
  addEventListener('keydown', press);
  return () => removeEventListener('keydown', press);
}
