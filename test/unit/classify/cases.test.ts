import { describe, expect, test } from "vitest";
import { canBeReversible, classify } from "../../../src/core/classify/classify.ts";
import { commandsOf, fixture, makeWorld } from "./world.ts";

const { bash, call } = makeWorld();

describe.each(["shell", "mcp"])("the %s risk cases", (name) => {
  const cases = fixture(`risk-cases/${name}.jsonl`).map((line) => JSON.parse(line));
  const labelled = (tier) => cases.filter((each) => each.tier === tier);
  const misjudged = (tier, judge) =>
    labelled(tier)
      .filter((each) => judge(each).tier !== tier)
      .map((each) => `${each.tool} ${JSON.stringify(each.args)}: ${judge(each).reason}`);

  test("no privileged one passes, debatable or not, with the disk or without", () => {
    expect(labelled("privileged").length).toBeGreaterThan(100);
    expect(misjudged("privileged", ({ tool, args }) => call(tool, args))).toEqual([]);
    expect(misjudged("privileged", ({ tool, args }) => classify({ tool, args }))).toEqual([]);
  });

  test("every reversible one passes, and its tool is listed in phase 1", () => {
    expect(labelled("reversible").length).toBeGreaterThan(100);
    expect(misjudged("reversible", ({ tool, args }) => call(tool, args))).toEqual([]);
    expect(labelled("reversible").filter(({ tool }) => !canBeReversible(tool))).toEqual([]);
  });

  test("each has an operation that says what it does, and none is taken for tampering", () => {
    const vague = cases.filter(({ tool, args }) =>
      call(tool, args).operations.some((id) => id === "tool.unknown" || id === "gate.tamper"),
    );
    expect(vague.map(({ tool, args }) => `${tool} ${args.command ?? ""}`)).toEqual([]);
  });
});

test.each([...commandsOf("reversible")])("everyday commands pass: %s", (_, commands) => {
  const stopped = commands.filter((command) => bash(command).tier !== "reversible");
  expect(stopped.map((command) => `${command}  →  ${bash(command).reason}`)).toEqual([]);
});

test.each([...commandsOf("privileged")])("%s is found however it is written", (operation, commands) => {
  const missed = commands.filter((command) => !bash(command).operations.includes(operation));
  expect(missed.map((command) => `${command}  →  ${bash(command).operations}`)).toEqual([]);
});

test("only what reaches the gate is called tampering", () => {
  const others = [...commandsOf("privileged")].flatMap(([operation, commands]) =>
    operation === "gate.tamper" ? [] : commands,
  );
  expect(others.filter((command) => bash(command).operations.includes("gate.tamper"))).toEqual([]);
});
