import { existsSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { makeRepository } from "../../scripts/support/host.ts";
import { Sandbox } from "../../scripts/support/sandbox.ts";

const sandbox = new Sandbox();
let root: string;
const trash = (...args) => sandbox.brain(["trash", ...args], { cwd: root });

beforeAll(async () => {
  root = await makeRepository(sandbox, "shop", { "old dir/a.txt": "a" });
  writeFileSync(join(sandbox.home, "outside.txt"), "outside");
  symlinkSync(sandbox.home, join(root, "link"));
});
afterAll(() => sandbox.remove());

test("a folder and a symlink go, out of git's sight, and the printed command brings them back", async () => {
  const { stdout } = await trash("old dir/", "old dir/a.txt", "link");
  expect(stdout).toContain("brain trash --restore 'old dir/' link");
  expect(await sandbox.git(["status", "--porcelain", "--ignored"], root)).toBe(' D "old dir/a.txt"');
  expect(JSON.parse((await trash("--list", "--json")).stdout).map(({ path }) => path)).toEqual([
    "old dir",
    "link",
  ]);

  expect((await trash("--restore", "old dir/", "link")).status).toBe(0);
  expect([readFileSync(join(root, "old dir/a.txt"), "utf8"), readlinkSync(join(root, "link"))]).toEqual([
    "a",
    sandbox.home,
  ]);
});

test("each version is kept, and restoring never replaces a file", async () => {
  const file = join(root, "note.txt");
  for (const version of ["first", "second"]) {
    writeFileSync(file, version);
    await trash("note.txt");
  }
  await trash("--restore", "note.txt");
  expect(await trash("--restore", "note.txt")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("exists again"),
  });
  expect(readFileSync(file, "utf8")).toBe("second");
  const [kept] = JSON.parse((await trash("--list", "--json")).stdout);
  expect(readFileSync(kept.keptAt, "utf8")).toBe("first");
});

test("what was trashed in a linked work tree outlives that tree", async () => {
  const linked = join(sandbox.home, "linked");
  await sandbox.git(["worktree", "add", linked], root);
  writeFileSync(join(linked, "draft.txt"), "never committed");
  await sandbox.brain(["trash", "draft.txt"], { cwd: linked });
  await sandbox.git(["worktree", "remove", linked], root);
  await trash("--restore", "draft.txt");
  expect(readFileSync(join(root, "draft.txt"), "utf8")).toBe("never committed");
});

test.each(["../outside.txt", "link/outside.txt", ".git/config", ".", "missing.txt"])(
  "%s is refused, and nothing else is moved",
  async (path) => {
    expect(await trash("README.md", path)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("Nothing was moved"),
    });
    expect([join(root, "README.md"), join(sandbox.home, "outside.txt")].map(existsSync)).toEqual([
      true,
      true,
    ]);
  },
);
