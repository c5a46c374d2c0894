import { spawnSync } from 'node:child_process';
import type { Terminal } from '#contracts';

const screen = (): NodeJS.WriteStream | undefined =>
  [process.stdout, process.stderr].find(({ isTTY }) => isTTY);

export function windowSize(): Pick<Terminal, 'rows' | 'columns'> {
  return { rows: screen()?.rows || 24, columns: screen()?.columns || 80 };
}

export function thisTerminal(): Terminal {
  return { ...windowSize(), type: process.env.TERM || 'xterm' };
}

/** Hands every key to the remote terminal, Ctrl-C included. Gives the function that restores this one. */
export function takeKeyboard(): () => void {
  const { stdin } = process;
  stdin.setRawMode(true);
  // Node's raw mode still adds a carriage return to each line feed, which misplaces an editor's cursor.
  spawnSync('stty', ['-opost'], { stdio: ['inherit', 'ignore', 'ignore'] });
  return () => void (stdin.destroyed || stdin.setRawMode(false));
}

/** Gives a function that is told what is typed, and says whether that was Enter, `~` and `.`, as in ssh. */
export function escapeDetector(): (typed: Buffer) => boolean {
  let recent = '\r';
  return (typed) => {
    recent = (recent + typed.toString('latin1')).slice(-3);
    return recent === '\r~.';
  };
}
