// Finds what an edit does to the types of its own file, with the project's TypeScript.
"use strict";

const { createRequire } = require("node:module");
const { dirname, resolve } = require("node:path");

/**
 * @typedef {import("./protocol").TypeCheck} TypeCheck
 * @typedef {{errors: string[], declarations: string | undefined}} Analysis
 */

class TypeChecker {
  /** @type {Map<string, {text: string, version: number}>} */
  files = new Map();
  /** @type {Map<string, Analysis>} */
  ofOriginals = new Map();
  /** @type {((path: string) => Analysis | undefined) | undefined} */
  analyse;

  /**
   * @param {TypeCheck} request
   * @returns {import("./protocol").TypeFinding | null} Null where TypeScript cannot tell.
   */
  check({ tsconfig, originals, edit: { path, text } }) {
    if (!this.analyse) {
      for (const [file, original] of Object.entries(originals)) this.set(file, original);
      this.analyse = this.start(tsconfig);
    }
    const before = this.ofOriginals.get(path) ?? this.analyse(path);
    if (!before) return null;
    this.ofOriginals.set(path, before);
    this.set(path, text);
    const after = this.analyse(path) ?? before;
    this.set(path, originals[path]);
    return {
      errors: after.errors.filter((error) => !before.errors.includes(error)),
      keepsTypes: after.declarations !== undefined && after.declarations === before.declarations,
    };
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
   * @returns {(path: string) => Analysis | undefined} It gives nothing for a file that it cannot read.
   */
  start(tsconfig) {
    const ts = loadTypeScript();
    const config =
      ts && (tsconfig ? resolve(tsconfig) : ts.findConfigFile(process.cwd(), ts.sys.fileExists));
    if (!config) return () => undefined;
    const json = ts.readConfigFile(config, ts.sys.readFile).config ?? {};
    const { options, fileNames } = ts.parseJsonConfigFileContent(
      json,
      ts.sys,
      dirname(config),
      {},
      config,
    );
    // Other files count only as far as these import them.
    const roots = [
      ...this.files.keys(),
      ...fileNames.filter((/** @type {string} */ it) => it.endsWith(".d.ts")),
    ];
    const service = ts.createLanguageService({
      ...ts.sys,
      useCaseSensitiveFileNames: () => ts.sys.useCaseSensitiveFileNames,
      getCompilationSettings: () => ({ ...options, noEmit: false, declarationMap: false }),
      getDefaultLibFileName: ts.getDefaultLibFilePath,
      getScriptFileNames: () => roots,
      getScriptVersion: (/** @type {string} */ path) => `${this.files.get(path)?.version}`,
      getScriptSnapshot: (/** @type {string} */ path) => {
        const text = this.files.get(path)?.text ?? ts.sys.readFile(path);
        return text === undefined ? undefined : ts.ScriptSnapshot.fromString(text);
      },
    });
    /** @param {{code: number, messageText: unknown}} it */
    const describe = (it) =>
      `TS${it.code}: ${ts.flattenDiagnosticMessageText(it.messageText, "\n").split("\n")[0]}`;
    return (path) =>
      service.getProgram().getSourceFile(path) && {
        errors: service.getSemanticDiagnostics(path).map(describe),
        declarations: service.getEmitOutput(path, true, true).outputFiles[0]?.text,
      };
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
