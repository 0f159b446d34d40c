// Finds the type errors that an edit brings to its own file, with the project's TypeScript.
"use strict";

const { createRequire } = require("node:module");
const { dirname, resolve } = require("node:path");

/** @typedef {import("./protocol").TypeCheck} TypeCheck */

class TypeChecker {
  /** @type {Map<string, {text: string, version: number}>} */
  files = new Map();
  /** @type {Map<string, string[]>} */
  earlierErrors = new Map();
  /** @type {((path: string) => string[]) | undefined} */
  errorsIn;

  /**
   * @param {TypeCheck} request
   * @returns {string[][]} For each edit. All are empty where TypeScript has no language service.
   */
  check({ tsconfig, originals, edits }) {
    if (!this.errorsIn) {
      for (const [path, text] of Object.entries(originals)) this.set(path, text);
      this.errorsIn = this.start(tsconfig);
    }
    const { errorsIn } = this;
    return edits.map(({ path, text }) => {
      const earlier = this.earlierErrors.get(path) ?? errorsIn(path);
      this.earlierErrors.set(path, earlier);
      this.set(path, text);
      const errors = errorsIn(path).filter((error) => !earlier.includes(error));
      this.set(path, originals[path]);
      return errors;
    });
  }

  /**
   * @param {string} path
   * @param {string} text
   */
  set(path, text) {
    this.files.set(path, { text, version: (this.files.get(path)?.version ?? 0) + 1 });
  }

  /**
   * @param {string | null} tsconfig
   * @returns {(path: string) => string[]}
   */
  start(tsconfig) {
    const ts = loadTypeScript();
    const config = ts && (tsconfig ? resolve(tsconfig) : ts.findConfigFile(process.cwd(), ts.sys.fileExists));
    if (!config) return () => [];
    const json = ts.readConfigFile(config, ts.sys.readFile).config ?? {};
    const { options, fileNames } = ts.parseJsonConfigFileContent(json, ts.sys, dirname(config), {}, config);
    // Other files count only as far as these import them.
    const roots = [...this.files.keys(), ...fileNames.filter((/** @type {string} */ it) => it.endsWith(".d.ts"))];
    const service = ts.createLanguageService({
      ...ts.sys,
      useCaseSensitiveFileNames: () => ts.sys.useCaseSensitiveFileNames,
      getCompilationSettings: () => options,
      getDefaultLibFileName: ts.getDefaultLibFilePath,
      getScriptFileNames: () => roots,
      getScriptVersion: (/** @type {string} */ path) => `${this.files.get(path)?.version}`,
      getScriptSnapshot: (/** @type {string} */ path) => {
        const text = this.files.get(path)?.text ?? ts.sys.readFile(path);
        return text === undefined ? undefined : ts.ScriptSnapshot.fromString(text);
      },
    });
    /** @param {{code: number, messageText: unknown}} it */
    const describe = (it) => `TS${it.code}: ${ts.flattenDiagnosticMessageText(it.messageText, "\n").split("\n")[0]}`;
    return (path) => (service.getProgram().getSourceFile(path) ? service.getSemanticDiagnostics(path).map(describe) : []);
  }
}

/** @returns {any} Null if the project has none that runs in Node. */
function loadTypeScript() {
  try {
    const ts = createRequire(resolve("package.json"))("typescript");
    return ts.createLanguageService ? ts : null;
  } catch {
    return null;
  }
}

module.exports = { TypeChecker };
