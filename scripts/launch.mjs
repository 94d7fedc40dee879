// Behind every npm script: installs what the task needs, then runs it.
import { ensurePackages, recentNode, run } from "./toolchain.mjs";

const [name = "", ...args] = process.argv.slice(2);
const bin = "node_modules/.bin";

/** @returns {void} */
function build() {
  run(process.execPath, ["scripts/build.mjs"]);
}

/**
 * @param {string[]} command
 * @returns {void}
 */
function buildThen(...command) {
  const node = recentNode();
  build();
  run(node, [...command, ...args]);
}

/** @type {Record<string, () => void>} */
const tasks = {
  build,
  test: () => buildThen(`${bin}/vitest`, "run", "--config", "test/vitest.config.ts"),
  demo: () => buildThen("scripts/demo/main.ts"),
  bench: () => buildThen("scripts/bench/main.ts"),
  soak: () => buildThen("scripts/soak/main.ts"),
  lint: () => run(process.execPath, [`${bin}/biome`, "check", "--error-on-warnings", ...args]),
  typecheck: () => {
    for (const project of [".", "src/worker", "src/browser"])
      run(process.execPath, [`${bin}/tsc`, "-p", project]);
  },
  deploy: () => run(recentNode(), [`${bin}/wrangler`, "deploy", ...args]),
  wrangler: () => run(recentNode(), [`${bin}/wrangler`, ...args]),
};

const task = tasks[name];
if (!task) throw new Error(`Unknown task "${name}". Tasks: ${Object.keys(tasks).join(", ")}.`);
ensurePackages();
task();
