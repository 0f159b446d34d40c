// The messages between fang and a host. `runner/protocol.rs` has the other side.

export interface Setup {
  runner: "vitest" | "jest";
  /** The folder of the runner's package. */
  package: string;
  args: string[];
  /** For what outlives one run. */
  cache: string;
  /** The tests' own temp folder, which is emptied between runs. */
  temp: string;
}

export interface TestFile {
  /** Relative to the working folder. */
  path: string;
  project: string;
}

export interface Suite {
  files: TestFile[];
  /** Whether the project runs one file at a time. */
  serial: boolean;
  /** Whether a global set-up must be undone at the end. */
  tearsDown: boolean;
  /** Set if the runner checks types, which the host does not. */
  types: { tsconfig: string | null } | null;
}

/**
 * Whether a process that has run other tests may do a run. It always imports the project's modules anew.
 * - `asItIs`: with the globals and dependencies that those have left.
 * - `renewed`: with its globals put back, and its dependencies imported anew.
 * - `asNew`: the same, and only if it holds no other trace. A pass that leaves one is `unsure`,
 *   and so is a failure without a mutant.
 */
export type Reuse = "asItIs" | "renewed" | "asNew" | "never";

export interface Run {
  file: TestFile;
  /** Positions in the file. Null is all of them. */
  tests: number[] | null;
  /** Parts of the names of tests to leave out. */
  skip: string[];
  /** Whole names of such tests. */
  leftOut: string[];
  /** Each a site and the number of its mutant, or -1 to observe them all. */
  active: [number, number][];
  reuse: Reuse;
  /** Whether to describe each test. */
  record: boolean;
  /** A run has run away once it is past both. */
  hitLimit: number | null;
  cpuLimit: number | null;
}

export interface TypeCheck {
  tsconfig: string | null;
  /** By absolute path, for the files that hold switches on disk. */
  originals: Record<string, string>;
  edit: { path: string; text: string };
}

export interface TypeFinding {
  /** Those that the edit brings to its file, each as `TS2322: text`. */
  errors: string[];
  /** Whether the file's declarations are as they were, so that no other file can notice. */
  keepsTypes: boolean;
}

export type Request = { run: Run } | { check: TypeCheck } | { forget: null };

/** Times are in seconds. */
export interface Step {
  wall: number;
  cpu: number;
  hits: number;
  sites: number[];
}

export interface TestRecord extends Step {
  name: string;
  state: "absent" | "skipped" | "ran";
}

export interface Observation {
  site: number;
  mutant: number;
  evaluations: number;
  tests: number[];
  /** The first two values that differed. Null cannot be shown. */
  difference: [string | null, string | null] | null;
  closest: [string, string] | null;
  distance: number;
}

export interface Result {
  status: "passed" | "failed" | "runaway" | "crashed" | "unsure";
  /** Null if the file failed outside any test. */
  failed: number | null;
  error: string;
  /** How many tests ran. */
  count: number;
  /** All that happened outside the tests, or without `record` all that happened. */
  rest: Step;
  tests: TestRecord[];
  observations: Observation[];
}

export interface Host {
  suite: Suite;
  run(run: Run): Promise<Result>;
  /** Ends the processes that are being reused. */
  forget(): Promise<void>;
  close(): Promise<void>;
}
