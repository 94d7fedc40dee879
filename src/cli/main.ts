#!/usr/bin/env node
import { Command } from "@commander-js/extra-typings";
import { Problem } from "../core/problem.ts";
import { version } from "../core/version.ts";
import { catalog } from "./catalog.ts";

type CommandFile = { define: (command: Command) => void };

const program = new Command("brain")
  .description(
    "Boot AI agents from a git repository of Markdown, gate what they do, and review what they push.",
  )
  .version(version)
  .showHelpAfterError("Add --help to see how it is used.")
  .enablePositionalOptions()
  .addHelpText(
    "after",
    `
Examples:
  brain new ~/brain && brain up --brain ~/brain --gitea
  brain connect claude
  brain explain "docker volume rm data"`,
  );

const [first, second] = process.argv.slice(2);
const invoked = first === "help" ? second : first;

// A closed pipe, as in `brain log | head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

try {
  for (const [group, commands] of Object.entries(catalog)) {
    for (const [name, summary] of Object.entries(commands)) {
      const command = program
        .command(name)
        .summary(summary)
        .description(`${summary}.`)
        .helpGroup(`${group}:`);
      if (name !== invoked) continue;
      // Only the command that runs is loaded: the others' libraries would triple the start-up.
      const file: CommandFile = await import(`./commands/${name}.ts`);
      file.define(command);
    }
  }
  await program.parseAsync();
} catch (error) {
  // A refusal by the system (no permission, a full disk) names its own cause; a stack adds nothing.
  if (!(error instanceof Problem || (error instanceof Error && "syscall" in error))) throw error;
  process.stderr.write(`brain: ${error.message}\n`);
  process.exitCode = 1;
}
