import { evictDurableObject, runDurableObjectAlarm } from "cloudflare:test";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { asset, check, DAY, decide, HOUR, listed, MINUTE, useFreshWorld, world } from "./support.ts";

useFreshWorld();

const reads = { "docker ps": "container.read", "git status": "git.read" };
const privileged = ["docker volume rm a", "docker volume rm b"];
const objects = [...Object.values(reads), "volume.delete"];

const some = fc.constantFrom;
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ does: some("read"), command: some(...Object.keys(reads)) }) },
  { weight: 6, arbitrary: fc.record({ does: some("ask"), command: some(...privileged) }) },
  {
    weight: 1,
    arbitrary: fc.record({
      does: some("judge"),
      id: some(...objects),
      decision: some("approve", "reject", "revoke"),
    }),
  },
  {
    weight: 4,
    arbitrary: fc.record({
      does: some("decide"),
      command: some(...privileged),
      decision: some("approve", "approve", "approve", "reject", "revoke"),
      grant: some("once", "once", "standing"),
    }),
  },
  {
    weight: 3,
    arbitrary: fc.record({
      does: some("jump"),
      by: some(MINUTE, HOUR - 1, HOUR, DAY - 1, DAY, 3 * DAY, 7 * DAY),
    }),
  },
  { weight: 2, arbitrary: fc.record({ does: some("evict", "alarm"), id: some(...objects) }) },
);

/** The rules, written again from the design with none of the product's code. It predicts every answer. */
class Model {
  operations = {};
  calls = {};
  seen = new Set();

  async read({ command }) {
    const id = reads[command];
    this.operations[id] ??= { until: world.now + 7 * DAY };
    const mayRun = world.now < this.operations[id].until;
    if (!mayRun && this.operations[id].until > 0) this.seen.add("grace over");
    expect((await check(command)).decision).toBe(mayRun ? "allow" : "deny");
  }

  async judge({ id, decision }) {
    const isReversible = id !== "volume.delete";
    expect((await decide(id, decision)).decided).toEqual(isReversible ? [id] : []);
    if (isReversible) this.operations[id] = { until: decision === "approve" ? Infinity : 0 };
  }

  /** A call's state lasts `until` a time, after which the call is unknown again. */
  stateOf(command) {
    return world.now < this.calls[command]?.until ? this.calls[command].state : "unknown";
  }

  async ask({ command }) {
    const [state, known] = [this.stateOf(command), this.calls[command]];
    const answer = await check(command);
    this.seen.add(state === "unknown" && known ? `after ${known.state}` : state);
    expect(answer.decision).toBe(state === "once" || state === "standing" ? "allow" : "deny");
    if (state === "unknown") {
      expect(answer.request).not.toBe(known?.request);
      this.calls[command] = { state: "pending", request: answer.request, until: world.now + DAY };
    } else {
      expect(answer.grant ?? answer.request).toBe(known.request);
    }
    if (state === "once") Object.assign(known, { state: "spent", until: 0 });
  }

  async decide({ command, decision, grant }) {
    const [state, known] = [this.stateOf(command), this.calls[command]];
    // A rejection that has run out can be taken back too, which changes nothing.
    if (!known || (decision === "revoke" && state === "unknown" && known.state === "rejected")) return;
    const isValid =
      decision === "revoke" ? ["once", "standing", "rejected"].includes(state) : state === "pending";
    expect((await decide(known.request, decision, grant)).decided).toHaveLength(isValid ? 1 : 0);
    const next = {
      approve: { state: grant, until: grant === "once" ? world.now + HOUR : Infinity },
      reject: { state: "rejected", until: world.now + DAY },
      revoke: { state: "revoked", until: 0 },
    };
    if (isValid) Object.assign(known, next[decision]);
  }

  jump({ by }) {
    world.now += by;
  }

  async evict({ id }) {
    await asset(id).view();
    await evictDurableObject(asset(id));
  }

  alarm({ id }) {
    return runDurableObjectAlarm(asset(id));
  }
}

const seen = new Set();

test.for([1, 2, 3, 4, 5, 6, 7, 8])(
  "random calls, decisions, time jumps and evictions match the model (seed %i)",
  async (seed) => {
    const model = new Model();
    for (const each of await fc.sample(step, { seed, numRuns: 150, unbiased: true }))
      await model[each.does](each);

    await model.alarm({ id: "volume.delete" });
    const waiting = privileged.filter((command) => model.stateOf(command) === "pending");
    expect((await listed("requests")).map(({ title }) => title).sort()).toEqual(waiting);
    for (const situation of model.seen) seen.add(situation);
    // Once all the seeds have run, they must have met each situation that the rules are about.
    if (seed === 8) {
      const lasting = ["pending", "once", "standing", "rejected"];
      const ended = ["pending", "once", "spent", "rejected", "revoked"].map((state) => `after ${state}`);
      expect([...seen]).toEqual(expect.arrayContaining([...lasting, ...ended, "grace over"]));
    }
  },
);
