import { adjust, go } from '../data/address';

const offKey = 'allot.shortcuts-off';
const typing = 'input:not([type=range], [type=checkbox], [type=radio]), select, textarea, [contenteditable]';

const focus = (selector: string): void => document.querySelector<HTMLElement>(selector)?.focus();

const actions = new Map<string, () => void>([
  ['t', (): void => focus('.time-bar [type=range]')],
  ['g', (): void => focus('[role=grid]')],
  ['/', (): void => focus(document.querySelector('search') ? 'search input' : '[type=search]')],
  ['l', (): void => adjust({ at: undefined })],
  ['Escape', (): void => adjust({ id: undefined })],
]);

/** The key of the view at this place in the menu. The tenth has 0, and later ones have none. */
export const keyOfView = (place: number): string | undefined => '1234567890'[place];

/** Speech input and some screen readers send single letters, so these can be switched off. Esc stays. */
export const shortcutsAreOn = (): boolean => localStorage.getItem(offKey) === null;

export function switchShortcuts(on: boolean): void {
  if (on) localStorage.removeItem(offKey);
  else localStorage.setItem(offKey, 'true');
}

/** The menu knows which views the user has. */
function viewAction(key: string): (() => void) | undefined {
  const links = [...document.querySelectorAll<HTMLElement>('nav [data-view]')];
  const view = links.find((_, place) => keyOfView(place) === key)?.dataset.view;
  return view === undefined ? undefined : (): void => go(view);
}

function press(event: KeyboardEvent): void {
  const { key, ctrlKey, metaKey, altKey, defaultPrevented, isComposing } = event;
  const target = event.target as HTMLElement;
  if (ctrlKey || metaKey || altKey || defaultPrevented || isComposing) return;
  if (document.querySelector('[role=dialog], [role=alertdialog]') || target.closest('.cm-editor')) return;
  if (target.closest(typing)) {
    if (key === 'Escape') target.blur();
    return;
  }
  const action = actions.get(key) ?? viewAction(key);
  if (!action || (key !== 'Escape' && !shortcutsAreOn())) return;
  event.preventDefault();
  action();
}

/** Gives the function that ends it. */
export function listenForShortcuts(): () => void {
  addEventListener('keydown', press);
  return () => removeEventListener('keydown', press);
}
