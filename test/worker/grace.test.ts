import { evictDurableObject, runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import {
  agentKey,
  alarmOf,
  asset,
  call,
  check,
  DAY,
  decide,
  HOUR,
  listed,
  pass,
  START,
  useFreshWorld,
  world,
} from "./support.ts";

useFreshWorld();

const id = "container.read";
const endOfGrace = new Date(START + 7 * DAY).toISOString();
const sync = async (uses = []) => (await call("/gate/sync", { key: agentKey, body: { uses } })).body;
const history = async () => (await call(`/log?asset=${id}`)).body.entries.map(({ what }) => what).reverse();

test("a first use makes a provisional asset, with an alarm for its reminder and then for its seventh day", async () => {
  expect(await check("docker ps")).toMatchObject({
    decision: "allow",
    tier: "reversible",
    assets: [{ id, state: "provisional", graceEndsAt: endOfGrace }],
  });
  expect(await alarmOf(asset(id))).toBe(START + 5 * DAY);
  await pass(5 * DAY, [id]);
  expect(await alarmOf(asset(id))).toBe(START + 7 * DAY);
  await pass(2 * DAY, [id]);
  expect(await listed("assets")).toMatchObject([{ id, state: "blocked" }]);
  expect(await alarmOf(asset(id))).toBeNull();
});

test("use does not extend the grace, which holds to the millisecond when no alarm comes", async () => {
  await check("docker ps");
  world.now = START + 7 * DAY - 1;
  expect(await check("docker ps")).toMatchObject({
    decision: "allow",
    assets: [{ graceEndsAt: endOfGrace }],
  });
  world.now++;
  const denial = await check("docker ps");
  expect(denial).toMatchObject({ decision: "deny", assets: [{ state: "blocked" }] });
  expect(denial.reason).toContain(`brain review approve ${id}`);
});

test("an alarm that is late, and fires twice across an eviction, blocks once and tells once", async () => {
  await check("docker ps");
  world.now = START + 30 * DAY;
  await evictDurableObject(asset(id));
  expect(await runDurableObjectAlarm(asset(id))).toBe(true);
  await evictDurableObject(asset(id));
  await runInDurableObject(asset(id), (object) => object.alarm());
  await pass(DAY, [id]);
  expect(await history()).toEqual(["first used it: it may run for 7 days", "ended its grace: it is blocked"]);
  expect(world.messages.map(({ event }) => event)).toEqual(["expired"]);
});

test("approval lifts the deadline, revocation stops the operation, and approval brings it back", async () => {
  await check("docker ps");
  await decide(id, "approve");
  await pass(100 * DAY, [id]);
  expect(await check("docker ps")).toMatchObject({
    decision: "allow",
    assets: [{ state: "approved", graceEndsAt: null }],
  });
  await decide(id, "revoke");
  expect(await check("docker ps")).toMatchObject({ decision: "deny", assets: [{ state: "rejected" }] });
  expect((await sync()).assets).toEqual([{ id, state: "rejected", graceEndsAt: null }]);
  await decide(id, "approve");
  expect((await check("docker ps")).decision).toBe("allow");
  expect(await history()).toEqual([
    expect.stringContaining("first used"),
    "approved it",
    "revoked it",
    "approved it",
  ]);
});

test("an operation that was rejected before any use gets no grace", async () => {
  await decide(id, "reject");
  expect((await sync([{ operation: id, at: START }])).assets).toMatchObject([{ id, state: "rejected" }]);
});

test("a rejected operation stops a call whose privileged part is approved, and spends nothing", async () => {
  const command = "docker ps && docker volume rm data";
  await decide((await check(command)).request, "approve");
  await decide(id, "reject");
  expect((await check(command)).reason).toContain(`rejected the operation ${id}`);
  await decide(id, "approve");
  expect((await check(command)).decision).toBe("allow");
});

test.for([
  ["in the past runs from then", START - DAY, "provisional", START + 6 * DAY],
  ["in the future runs from now", START + 365 * DAY, "provisional", START + 7 * DAY],
  ["more than seven days ago is over", START - 8 * DAY, "blocked", START - DAY],
])("the grace of a use reported %s", async ([, at, state, end]) => {
  expect((await sync([{ operation: id, at }])).assets).toEqual([
    { id, state, graceEndsAt: new Date(end).toISOString() },
  ]);
});

test("a second shim's report can shorten a grace and never lengthen it", async () => {
  await sync([{ operation: id, at: START }]);
  world.now += DAY;
  expect((await sync([{ operation: id, at: world.now }])).assets[0].graceEndsAt).toBe(endOfGrace);
  const { assets } = await sync([{ operation: id, at: START - HOUR }]);
  expect(Date.parse(assets[0].graceEndsAt)).toBe(START + 7 * DAY - HOUR);
});
