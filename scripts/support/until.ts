import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `look` finds something, and returns it. */
export async function until<Found>(
  what: string,
  look: () => Found | undefined | false | Promise<Found | undefined | false>,
  timeout = 60_000,
): Promise<Found> {
  const deadline = Date.now() + timeout;
  while (Date.now() < deadline) {
    const found = await look();
    if (found) return found;
    await sleep(100);
  }
  throw new Error(`Waited ${timeout / 1000} s in vain for ${what}.`);
}
