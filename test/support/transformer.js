// swc makes each export a getter, which every call from another module then pays for. Nothing here exports a variable
// that changes, so each module ends by replacing its getters with their values.
const { createTransformer } = require('@swc/jest');

const plainExports = `\nmodule.exports = Object.defineProperty({ ...module.exports }, '__esModule', { value: true });\n`;

exports.createTransformer = (options) => {
  const swc = createTransformer(options);
  return {
    getCacheKey: (...file) => `${swc.getCacheKey(...file)}-plain`,
    process(...file) {
      const { code, map } = swc.process(...file);
      return { code: code + plainExports, map };
    },
  };
};
