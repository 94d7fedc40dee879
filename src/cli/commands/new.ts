import { resolve } from "node:path";
import type { Command } from "@commander-js/extra-typings";
import { createBrain } from "../create-brain.ts";
import { bold, print, table } from "../output.ts";

export function define(command: Command): void {
  command
    .argument("<dir>", "a new or empty folder")
    .addHelpText("after", "\nExample:\n  brain new ~/brain")
    .action(async (given) => {
      const dir = resolve(given);
      await createBrain(dir);
      print(bold(`Made a brain in ${dir}.`));
      print("\nIn that folder:");
      print(
        table(
          [
            ["profil/brain-constitution.md", "say who you are and how agents work for you"],
            ["focus.md", "say what matters now"],
            ["brain boot", "see what an agent is given"],
            ["brain up", "serve it to agents"],
          ],
          "  ",
        ),
      );
    });
}
