import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { Forge } from "../../scripts/support/forge.ts";
import { Relay } from "../../scripts/support/relay.ts";

/** One Gitea for a file's tests. `start` gives a test a brain and a Worker of its own. */
export function useForge() {
  const lab = {
    forge: undefined,
    async start(files = {}, options = {}) {
      const brain = await lab.forge.repository(
        files && { "README.md": "# A brain\n", ...files },
        options.format,
      );
      const relay = await Relay.start(brain, options);
      onTestFinished(() => relay.remove());
      return { brain, relay };
    },
  };
  beforeAll(async () => {
    lab.forge = await Forge.start();
  });
  afterAll(() => lab.forge?.remove());
  return lab;
}

/** Checks on the server that each run has one report and one closed claim, in two commits, and returns the reports. */
export async function reportsOf(brain, relay, count, { branch = "main", commitsEach = 2 } = {}) {
  await relay.settled(count);
  await brain.git("fetch", "-q");
  // Once the last commit's own delivery is dealt with, whatever it could have started has started.
  await relay.delivered(await brain.git("rev-parse", `origin/${branch}`));
  const runs = await relay.settled(count);
  expect(runs).toHaveLength(count);

  const reported = runs.filter(({ report }) => report);
  const reports = { ...(await brain.pushed("audits", branch)), ...(await brain.pushed("decisions", branch)) };
  const claims = Object.values(await brain.pushed("claims", branch)).filter((text) =>
    text.includes("type: relay"),
  );
  const ours = Object.keys(reports).filter((path) => reports[path].includes("type: report"));
  expect(ours.sort()).toEqual(reported.map(({ report }) => report).sort());
  expect(claims.map((text) => text.match(/^status: (\w+)/m)[1])).toEqual(reported.map(() => "closed"));
  const subjects = (await brain.git("log", "--format=%s", `origin/${branch}`)).split("\n");
  for (const { id } of commitsEach ? reported : []) {
    const own = subjects.filter(
      (subject) => subject === `Claim ${id}` || subject.startsWith(`Report ${id}:`),
    );
    expect(own).toHaveLength(commitsEach);
  }
  return reported.map((run) => ({
    ...run,
    text: reports[run.report],
    claim: claims.find((text) => text.includes(`run: ${run.id}\n`)),
  }));
}
