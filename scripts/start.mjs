// `npm start`: install, build, and run `brain up --gitea` on a starter brain if there is none.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ensurePackages, root, run } from "./toolchain.mjs";

const npm = process.ppid;
ensurePackages();
run(process.execPath, ["scripts/build.mjs"]);

// npm passes on every signal but SIGKILL, which shows only as a new parent.
setInterval(() => process.ppid === npm || process.kill(process.pid, "SIGTERM"), 250).unref();

// Paths in the arguments are relative to where the user typed the command.
process.chdir(process.env.INIT_CWD ?? root);
const brain = join(root, "dist", "brain.js");
process.argv.splice(1, 1, brain, "up", "--gitea", "--new");
await import(pathToFileURL(brain).href);
