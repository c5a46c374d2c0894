// swc, less two costs that only code under Jest has. Without them a random history runs a fifth faster.
const { createTransformer } = require('@swc/jest');

/** In Jest's sandbox each use of a global is a call into C++. This stays on the first line, for the source maps. */
const localGlobals = `"use strict"; const { Array, Infinity, JSON, Map, Math, Number, Object, Set, String } = globalThis;`;
/** swc makes each export a getter. No module exports a variable that changes, so their values will do. */
const plainExports = `\nmodule.exports = Object.defineProperty({ ...module.exports }, '__esModule', { value: true });\n`;

exports.createTransformer = (options) => {
  const swc = createTransformer(options);
  return {
    getCacheKey: (...file) => swc.getCacheKey(...file),
    process(...file) {
      const { code, map } = swc.process(...file);
      return { code: localGlobals + code + plainExports, map };
    },
  };
};
