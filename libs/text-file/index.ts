export { decodeFile } from './decode-file';
export { yamlSlips } from './yaml-slips';
export { YamlProblem, YamlSyntaxError } from './yaml-documents';
export { type YamlValue, isEmpty, yamlValues } from './yaml-values';
