import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Command } from "@commander-js/extra-typings";
import { findBrain, isBrain } from "../../shim/local/find-brain.ts";
import { stateFolder } from "../../shim/state/folder.ts";
import { DEFAULT_SHIM_PORT } from "../../shim/state/instance.ts";
import { createBrain } from "../create-brain.ts";
import { brainOption, stateOption, wholeNumber } from "../options.ts";
import { note, print } from "../output.ts";
import { stopRequested } from "../signals.ts";
import { type Cleanups, startStack } from "../up/stack.ts";
import { welcome } from "../up/welcome.ts";

const port = wholeNumber(0, 65535);

async function findOrMakeBrain(flag: string | undefined, state: string): Promise<string> {
  let dir: string;
  try {
    dir = findBrain(flag, state);
  } catch {
    dir = resolve(flag || process.env.BRAIN_DIR || join(homedir(), "brain"));
  }
  if (!isBrain(dir)) {
    await createBrain(dir);
    note(`Made a starter brain in ${dir}.`);
  }
  return dir;
}

export function define(command: Command): void {
  command
    .addOption(brainOption)
    .addOption(stateOption)
    .option("--port <n>", "the shim's port; 0 picks a free one", port, DEFAULT_SHIM_PORT)
    .option("--worker-port <n>", "the Worker's port", port, DEFAULT_SHIM_PORT + 1)
    .option("--gitea", "run a local Gitea too, unless GITEA_URL names your own")
    .option("--gitea-port <n>", "the local Gitea's port", port, DEFAULT_SHIM_PORT + 2)
    .option("--new", "make a starter brain if there is none (default place: ~/brain)")
    .addHelpText("after", "\nExample:\n  BRAIN_PHASE=2 brain up --brain ~/brain --gitea")
    .action(async (flags) => {
      const state = stateFolder(flags.state);
      const brain = flags.new ? await findOrMakeBrain(flags.brain, state) : findBrain(flags.brain, state);
      const options = { ...flags, brain, state };
      const cleanups: Cleanups = [];
      try {
        note("Starting…");
        const stack = await startStack(options, cleanups);
        // Until here a signal simply ends this process, and the tethers end the rest.
        const stopped = stopRequested();
        print(welcome(stack, options));
        const failure = await Promise.race([stopped, ...stack.programs.map(({ ended }) => ended)]);
        if (failure) throw failure;
      } finally {
        for (const cleanup of cleanups.reverse()) await cleanup();
      }
    });
}
