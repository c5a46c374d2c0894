// Prints the core's rate on one workload. A process for each figure keeps earlier workloads' garbage out of it.
import { runCore } from './core';
import { workloads } from './workloads';

const workload = workloads[process.argv[2] as keyof typeof workloads]();
// The first run only warms the compiler.
runCore(workload);
globalThis.gc!();
console.log(runCore(workload));
