import type { Command } from "@commander-js/extra-typings";
import { classify } from "../../core/classify/classify.ts";
import { withRule } from "../../core/policy/policy.ts";
import { POLICY_CAUTION } from "../../core/review/policy-changes.ts";
import { shellQuote } from "../../core/shell-quote.ts";
import { visibleLine } from "../../core/visible.ts";
import { savedContext } from "../../shim/gate/context.ts";
import { findBrain } from "../../shim/local/find-brain.ts";
import { stateFolder } from "../../shim/state/folder.ts";
import { allowCommands } from "../allow.ts";
import { brainOption, stateOption } from "../options.ts";
import { dim, green, print } from "../output.ts";

export function define(command: Command): void {
  command
    .description("Add a rule to policy.yml, commit it and approve it, so that a command runs with no review.")
    .argument("<command...>", "a command or an MCP tool; a last * admits further arguments")
    .addOption(brainOption)
    .addOption(stateOption)
    .addHelpText(
      "after",
      `\nQuote a command that has options or a *.\n\nExamples:
  brain allow "npm test"
  brain allow "pytest *"
  brain allow mcp__inventory__list_items`,
    )
    .action(async (words, options) => {
      const state = stateFolder(options.state);
      const brain = findBrain(options.brain, state);
      const typed = (words.length === 1 ? words.join("") : words.map(shellQuote).join(" ")).trim();
      const shown = `\`${visibleLine(typed)}\``;
      // It throws for what no rule can allow, which needs no Worker to say.
      withRule(undefined, typed);

      const call = { tool: "Bash", args: { command: typed }, cwd: process.cwd() };
      const { machine } = savedContext(state, brain);
      if (!typed.includes("*") && classify(call, { machine }).tier === "reversible") {
        return print(`${shown} is reversible by itself, so no rule was added.`);
      }
      if (!(await allowCommands({ brain, state }, [typed]))) return print(`${shown} is allowed already.`);
      print(`${green("Allowed")} ${shown}: the rule is in policy.yml, committed and approved.`);
      print(dim(POLICY_CAUTION));
    });
}
