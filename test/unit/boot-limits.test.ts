import { expect, test } from "vitest";
import { checkpointBody, handoffSchema } from "../../src/core/boot/handoff.ts";
import { questionSchema } from "../../src/core/boot/question.ts";
import { openingSchema } from "../../src/core/claims/changes.ts";
import { newWorkflowSchema } from "../../src/core/claims/workflows.ts";
import { toolCallSchema } from "../../src/core/mcp/messages.ts";
import { pathsOf, scratchBrain } from "../support/scratch-brain.ts";

const text = (length) => "x".repeat(length);

test.for([
  ["a scope", 200, questionSchema, (size) => ({ scope: text(size) })],
  ["a project", 200, questionSchema, (size) => ({ project: text(size) })],
  ["an agent's name", 64, questionSchema, (size) => ({ agent: text(size) })],
  ["a handoff's entry", 4000, handoffSchema, (size) => ({ done: [text(size)] })],
  ["a handoff's list", 50, handoffSchema, (size) => ({ next: [...text(size)] })],
  ["a workflow's title", 200, newWorkflowSchema, (size) => ({ title: text(size) })],
  ["a workflow's team", 100, newWorkflowSchema, (size) => ({ title: "a", teamId: text(size) })],
  ["a claim's scope", 500, openingSchema, (size) => ({ scope: text(size) })],
  ["a proxied tool's name", 128, toolCallSchema, (size) => ({ name: text(size) })],
])("%s may have the size %i, and no more", ([, most, schema, make]) => {
  expect([most, most + 1].map((size) => schema.safeParse(make(size)).success)).toEqual([true, false]);
});

test("a checkpoint names 20 files, and counts the rest", () => {
  const bodyOf = (count) => checkpointBody({ at: 0, changed: [...text(count)] });
  expect(bodyOf(20)).toMatch(/: (x, ){19}x$/);
  expect(bodyOf(21)).toMatch(/: (x, ){19}x and 1 more$/);
});

test("a file of 2 MB loads, and one with a byte more does not", async () => {
  const { boot } = scratchBrain({ "sprint.md": text(2 ** 21), "todo/brain.md": text(2 ** 21 + 1) });
  expect(pathsOf(await boot(), "state")).toEqual(["focus.md", "sprint.md", "projets/brain.md"]);
});
