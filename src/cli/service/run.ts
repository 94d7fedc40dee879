import { Command } from "@commander-js/extra-typings";
import { Problem } from "../../core/problem.ts";
import { settingNames } from "../../core/settings/settings.ts";
import { readService, serviceFile } from "../../shim/state/service.ts";

/** What the unit starts: `brain up` or `brain serve` in this process, with the kept settings and no others. */
export async function runService(state: string): Promise<void> {
  const service = readService(state);
  if (!service) throw new Problem(404, `${serviceFile(state)} is missing. Run \`brain service install\`.`);
  for (const name of settingNames) delete process.env[name];
  Object.assign(process.env, service.settings);

  const { define } = await (service.command === "up"
    ? import("../commands/up.ts")
    : import("../commands/serve.ts"));
  const command = new Command(service.command);
  define(command);
  await command.parseAsync([...service.args, "--state", state], { from: "user" });
}
