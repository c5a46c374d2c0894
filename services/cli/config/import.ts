import { printYaml } from '#config/native/print-yaml';
import { translate } from '#config/translate';
import { type OutputOptions, show } from '../terminal/output';
import { readConfigFiles } from './read-config';

export function importConfig(files: string[], options: OutputOptions): void {
  const { config, warnings } = translate(readConfigFiles(files));
  const reply = { ok: true, seq: 0, warnings, yaml: printYaml(config) };
  show(reply, options, () => reply.yaml.trimEnd().split('\n'));
}
