import { limits, quote } from '#contracts/wire';

const variable = /\$\{([^}$ ]+)\}/;

const environmentVariable = /^env\.(.+?)(?:(:?-)(.*))?$/s;

/** Gives the value of an environment variable. */
export type Environment = (name: string) => string | undefined;

/**
 * Replaces `${name}` by the value of that property. Only the command line passes an environment, for
 * `${env.NAME}`: a service's own must never reach a reply or the log.
 */
export class Variables {
  /** For all values together, so that a small file cannot grow without bound. */
  private charactersLeft: number = limits.configurationBytes;

  constructor(
    private readonly valueOf: (name: string) => string | undefined,
    private readonly environment?: Environment,
  ) {}

  expand(written: string): { text: string } | { problem: string } {
    let text = written;
    for (let done = 0, match; (match = variable.exec(text)); done++) {
      if (done === limits.substitutions)
        return {
          problem: `it needs over ${limits.substitutions} substitutions; look for a variable that refers to itself`,
        };
      const [whole, name = ''] = match;
      const value = this.fromEnvironment(name) ?? this.valueOf(name);
      if (value === undefined) return { problem: this.whyUnknown(name) };
      this.charactersLeft -= value.length;
      if (this.charactersLeft < 0)
        return {
          problem: `variables add over ${limits.configurationBytes} characters in all; use fewer or shorter ones`,
        };
      text = text.slice(0, match.index) + value + text.slice(match.index + whole.length);
    }
    return { text };
  }

  /** As in a shell, `-` gives a default for an unset variable, and `:-` for an empty one too. */
  private fromEnvironment(name: string): string | undefined {
    const [, key, operator, standard] = environmentVariable.exec(name) ?? [];
    if (!key || !this.environment) return undefined;
    const value = this.environment(key);
    return operator === ':-' && value === '' ? standard : (value ?? standard);
  }

  private whyUnknown(name: string): string {
    const key = environmentVariable.exec(name)?.[1];
    const unknown = `no property is named ${quote(name)}`;
    if (!key) return `${unknown}; pass the file that sets it, or write the value itself`;
    return this.environment
      ? `the environment variable ${quote(key)} is not set; set it as the ResourceManager has it, or write the value itself`
      : `${unknown}, and the environment is not read by a service; use "allot config apply", or write the value itself`;
  }
}
