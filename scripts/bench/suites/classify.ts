import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import { type Context, classify } from "../../../src/core/classify/classify.ts";
import { callSchema } from "../../../src/core/gate/call.ts";
import { maskSecrets } from "../../../src/core/secrets/mask.ts";
import { diskMachine } from "../../../src/shim/gate/machine.ts";
import { type Figure, interleaved } from "../measure.ts";

const cwd = fileURLToPath(new URL("../../..", import.meta.url)).replace(/\/$/, "");
const machine = diskMachine({
  state: "/nonexistent/state",
  guardedUrls: ["http://127.0.0.1:7701"],
  guardedPids: () => [],
});

function judge(command: string, context: Context = { machine }): unknown {
  return classify({ tool: "Bash", args: { command }, cwd }, context);
}

/** unbash parses words and substitutions only when they are asked for, so a whole parse visits each node. */
function visit(node: SyntaxNode): void {
  forEachChild(node, visit);
}

function ratio(name: string, [ours = 0, base = 0]: number[], atMost: number, detail: string): Figure {
  return { name, value: ours / base, unit: "×", target: { atMost }, detail };
}

async function againstParse(where: string, context: Context): Promise<Figure> {
  const lines = readFileSync(`${cwd}/test/fixtures/risk-cases/shell.jsonl`, "utf8").trimEnd().split("\n");
  const commands = lines.map((line) => String(callSchema.strip().parse(JSON.parse(line)).args.command));
  const times = await interleaved(100, [
    () => commands.map((command) => judge(command, context)),
    () => commands.map((command) => visit(parse(command))),
  ]);
  const [verdict, parsing] = times.map((time) => ((time / commands.length) * 1000).toFixed(1));
  return ratio(
    `a verdict ${where} against the parse alone`,
    times,
    5,
    `${verdict} µs and ${parsing} µs a command, over ${commands.length} risk cases`,
  );
}

async function refusals(): Promise<Figure> {
  const largest = "git status -s; ".repeat(2000);
  const refused = [
    `echo ${"a".repeat(5_000_000)}`,
    "echo $(".repeat(30_000),
    "( ".repeat(100_000),
    `${"nice ".repeat(50_000)}ls`,
  ];
  const [base = 0, ...times] = await interleaved(
    10,
    [largest, ...refused].map((command) => () => judge(command)),
  );
  const slowest = Math.max(...times);
  return ratio(
    "refusing a huge or deep command against judging 2,000 plain ones",
    [slowest, base],
    10,
    `${slowest.toFixed(1)} ms and ${base.toFixed(1)} ms`,
  );
}

async function masking(): Promise<Figure> {
  const text = (size: number): string =>
    ["a", "token=", "eyJa", "://a:", "curl -", "sk-a1 "]
      .map((piece) => piece.repeat(size / piece.length))
      .join("\n");
  const [small, large] = [text(20_000), text(200_000)];
  const times = await interleaved(10, [() => maskSecrets(large), () => maskSecrets(small)]);
  return ratio(
    "masking ten times the text",
    times,
    15,
    times.map((time) => `${time.toFixed(1)} ms`).join(" and "),
  );
}

export async function run(): Promise<Figure[]> {
  return [
    await againstParse("with the disk", { machine }),
    await againstParse("without the disk", {}),
    await refusals(),
    await masking(),
  ];
}
