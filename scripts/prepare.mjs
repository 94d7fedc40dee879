// npm runs this before `npm pack`, after `npm install` in a checkout, and to install from a git URL.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ensurePackages, fail, root, run } from "./toolchain.mjs";

// Without that flag npm links the global package to its temporary clone, and then deletes the clone.
const { npm_config_global: isGlobal, npm_config_install_links: isCopied } = process.env;
if (isGlobal === "true" && isCopied !== "true" && root.includes("git-clone")) {
  fail("From a git URL, npm needs one more flag: npm install --global --install-links URL");
}

// A local install has just brought the tools. A global one does not.
const isInstall = /^(?:install|ci)$/.test(process.env.npm_command ?? "");
if (!isInstall || !existsSync(join(root, "node_modules", "esbuild"))) ensurePackages();
run(process.execPath, ["scripts/build.mjs"]);
