// Runs on a bare Node 20 before any package is installed: import nothing but Node's own modules.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * Installs the locked packages, unless they are the ones in node_modules already.
 * @returns {void}
 */
export function ensurePackages() {
  const wanted = createHash("sha256")
    .update(readFileSync(join(root, "package-lock.json")))
    .digest("hex");
  const stamp = join(root, "node_modules", ".installed");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;

  console.error("Installing packages…");
  const args = ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  // An npm that runs this passes its own flags down, and may be printing JSON.
  args.push("--global=false", "--location=project", "--dry-run=false", `--prefix=${root}`);
  if (spawnSync("npm", args, { cwd: root, stdio: ["inherit", process.stderr, "inherit"] }).status !== 0) {
    fail("`npm ci` failed; its own message is above.");
  }
  writeFileSync(stamp, wanted);
}

/**
 * A Node that wrangler and vitest accept (22.19 or later): this one, or one from conda-forge.
 * @returns {string} the path of its executable
 */
export function recentNode() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return process.execPath;

  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "brain-relay", "node");
  const node = join(prefix, "bin", "node");
  if (spawnSync(node, ["--version"]).status === 0) return node;

  console.error(
    `Node ${process.versions.node} is too old for the test tools. Installing Node 24 in ${prefix}…`,
  );
  const args = ["create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "nodejs=24"];
  const { status, error } = spawnSync("micromamba", args, { stdio: "inherit" });
  if (status !== 0) {
    fail(
      `${error ? "micromamba is not on the PATH" : "micromamba could not install Node"}. ` +
        "Install Node 22.19 or later (https://nodejs.org) or micromamba, then run this again.",
    );
  }
  return node;
}

/**
 * Runs a script to its end with `node` first on the PATH, and exits with its status if it fails.
 * @param {string} node
 * @param {string[]} args
 * @returns {void}
 */
export function run(node, args) {
  const PATH = [dirname(node), process.env.PATH].join(delimiter);
  // Tests and benchmarks start the product on the Node that the user has, not on the tools' one.
  const env = { PRODUCT_NODE: process.execPath, ...process.env, PATH };
  const { status } = spawnSync(node, args, { cwd: root, stdio: "inherit", env });
  if (status !== 0) process.exit(status ?? 1);
}
