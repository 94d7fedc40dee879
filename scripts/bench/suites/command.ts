import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { brainScript, productNode, Sandbox } from "../../support/sandbox.ts";
import { type Figure, interleaved } from "../measure.ts";

const ROUNDS = 60;

export async function run(): Promise<Figure[]> {
  const sandbox = new Sandbox();
  const starting = (args: string[], expected: string) => (): void => {
    const { status, stdout, stderr } = spawnSync(productNode, args, { env: sandbox.env, encoding: "utf8" });
    if (status !== 0 || !stdout.startsWith(expected))
      throw new Error(`node ${args.join(" ")} failed: ${stderr}`);
  };
  try {
    // A plain script is the quickest start that Node has: it needs no module loader.
    const script = join(sandbox.home, "empty.cjs");
    writeFileSync(script, "");
    const [help = 0, empty = 0] = await interleaved(ROUNDS, [
      starting([brainScript, "--help"], "Usage: brain"),
      starting([script], ""),
    ]);
    const detail = `${help.toFixed(1)} ms against ${empty.toFixed(1)} ms`;
    return [
      {
        name: "`brain --help` against an empty Node start",
        value: help / empty,
        unit: "×",
        target: { atMost: 1.5 },
        detail,
      },
    ];
  } finally {
    sandbox.remove();
  }
}
