import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Refresher } from "../../src/shim/gate/refresher.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test("a shim that is busy all day is never 15 seconds behind, and three stay within 25,000 requests", async () => {
  const times = [Date.now()];
  const refresher = new Refresher(async () => void times.push(Date.now()));
  for (let second = 0; second < 86_400; second += 45) {
    if (refresher.keepFresh()) refresher.soon();
    await vi.advanceTimersByTimeAsync(45_000);
  }
  const longestGap = times.reduce(
    (most, time, index) => Math.max(most, time - (times[index - 1] ?? time)),
    0,
  );
  // A refresh may itself take three seconds.
  expect(longestGap + 3000).toBeLessThanOrEqual(15_000);
  expect(3 * times.length).toBeLessThanOrEqual(100_000 / 4);
});

test("an idle shim sends nothing", async () => {
  const refresh = vi.fn(async () => {});
  const refresher = new Refresher(refresh);
  await vi.advanceTimersByTimeAsync(3_600_000);
  expect(refresh).not.toHaveBeenCalled();
  refresher.keepFresh();
  await vi.advanceTimersByTimeAsync(3_600_000);
  expect(refresh).toHaveBeenCalledTimes(5);
});

test("a refresh before a denial began after the call, and callers share it", async () => {
  const ends = [];
  const refresher = new Refresher(() => new Promise((resolve) => ends.push(resolve)));
  void refresher.now();
  const done = vi.fn();
  void Promise.race([refresher.now(), refresher.now()]).then(done);
  ends[0]();
  await vi.advanceTimersByTimeAsync(1);
  expect([ends.length, done.mock.calls.length]).toEqual([2, 0]);
  ends[1]();
  await vi.advanceTimersByTimeAsync(1);
  expect([ends.length, done.mock.calls.length]).toEqual([2, 1]);
});
