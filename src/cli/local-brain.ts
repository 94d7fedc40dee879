import { Option } from "@commander-js/extra-typings";
import { visibleLine } from "../core/visible.ts";
import { gateWarnings } from "../shim/gate/warnings.ts";
import { type LocalBrain, openLocalBrain } from "../shim/local/brain.ts";
import { findBrain } from "../shim/local/find-brain.ts";
import type { Caller } from "../shim/local/inputs.ts";
import { stateFolder } from "../shim/state/folder.ts";
import { note, yellow } from "./output.ts";

export const agentOption = new Option("--agent <name>", "the agent (default: named after this work tree)");
export const sessionOption = new Option(
  "--session <id>",
  "the host session (default: the one that runs this)",
);

export const caller: Caller = { cwd: process.cwd(), env: process.env };

/** The brain that a command's options lead to, read straight from disk. */
export function localBrain(options: { brain?: string; state?: string }): LocalBrain {
  const state = stateFolder(options.state);
  return openLocalBrain({ dir: findBrain(options.brain, state), state, warnings: () => gateWarnings(state) });
}

export function warn(warnings: string[]): void {
  for (const warning of warnings) note(`${yellow("Warning:")} ${visibleLine(warning, 500)}`);
}
