// A worker thread imports this first, so that loading its code already yields to the commit loop.
import { setPriority } from 'node:os';

// On Linux a priority is the thread's own; elsewhere it would be the whole process's.
if (process.platform === 'linux') setPriority(10);
