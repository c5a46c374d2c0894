import { join } from 'node:path';
import type { Findings } from '#config/validate/findings';
import type { Environment } from '#config/yarn/variables';
import { limits } from '#contracts/wire';
import { readTextFile } from '../files';
import { statOf } from './paths';

/** The admin's environment, which stands in for the ResourceManager's. It notes the variables that count. */
export class AdminEnvironment {
  readonly used = new Set<string>();

  constructor(private readonly variables: NodeJS.ProcessEnv) {}

  readonly peek: Environment = (name) =>
    Object.hasOwn(this.variables, name) ? this.variables[name] : undefined;

  readonly use: Environment = (name) => {
    this.used.add(name);
    return this.peek(name);
  };

  /** Hadoop's start scripts are not run here, so a default would silently replace what they set. */
  checkScriptsIn(folder: string, findings: Findings): void {
    const unset = new Set([...this.used].filter((name) => this.peek(name) === undefined));
    if (unset.size === 0) return;
    for (const file of ['hadoop-env.sh', 'yarn-env.sh'].map((name) => join(folder, name))) {
      if (!statOf(file)?.isFile()) continue;
      for (const [index, line] of readTextFile(file, limits.configurationBytes).text.split('\n').entries()) {
        const name = /^\s*(?:export\s+)?(\w+)=/.exec(line)?.[1];
        if (name && unset.has(name))
          findings.problem(
            { file, line: index + 1 },
            `sets ${name}, which the configuration uses, but scripts are not run here; set ${name} in your shell.`,
          );
      }
    }
  }

  /** Names only: a value may be a secret. */
  describe(): string[] {
    const names = [...this.used].map((name) => (this.peek(name) === undefined ? `${name} (unset)` : name));
    return names.length > 0 ? [`From the environment: ${names.join(', ')}`] : [];
  }
}
