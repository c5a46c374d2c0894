import type { Size } from './frame';

/** The alternate screen, with no cursor and no wrapping of long lines; and the way back. */
const enter = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const leave = '\x1b[?7h\x1b[?25h\x1b[?1049l';

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
/** Q, Ctrl-C and Ctrl-D. */
const quitKeys = ['q', 'Q', '\x03', '\x04'];

export interface Screen {
  draw(): void;
  /** Gives the terminal back as it was. */
  close(): void;
}

/** Takes over the terminal, and draws it anew each second and when it is resized. */
export function openScreen(render: (size: Size) => string[], quit: () => void): Screen {
  const { stdin, stdout } = process;
  let drawn = '';
  const draw = (): void => {
    // A terminal that has stopped reading must not pile up frames.
    if (stdout.writableNeedDrain) return;
    const size = { columns: stdout.columns || 80, rows: stdout.rows || 24 };
    const lines = render(size);
    const below = lines.length < size.rows ? `\x1b[${lines.length + 1};1H\x1b[J` : '';
    const text = lines.map((line, row) => `\x1b[${row + 1};1H\x1b[K${line}`).join('') + below;
    if (text !== drawn) stdout.write((drawn = text));
  };
  const redraw = (): void => {
    drawn = '';
    draw();
  };
  const onKeys = (keys: Buffer): void => {
    if (quitKeys.some((key) => keys.includes(key))) quit();
    else redraw();
  };
  const clock = setInterval(draw, 1000);
  const close = (): void => {
    clearInterval(clock);
    process.off('exit', close);
    for (const signal of signals) process.off(signal, quit);
    stdout.off('resize', redraw).write(leave);
    if (stdin.isTTY) stdin.setRawMode(false).off('data', onKeys).pause();
  };
  process.on('exit', close);
  for (const signal of signals) process.on(signal, quit);
  if (stdin.isTTY) stdin.on('error', quit).setRawMode(true).on('data', onKeys);
  stdout.on('resize', redraw).write(enter);
  return { draw, close };
}
