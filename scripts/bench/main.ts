// `npm run bench [-- SUITE…]`: every speed and memory target, as ratios from this one run.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import type { Suite } from "./measure.ts";

const all = readdirSync(new URL("suites", import.meta.url)).map((file) => basename(file, ".ts"));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;

for (const name of chosen) {
  if (!all.includes(name)) throw new Error(`No suite "${name}". Suites: ${all.join(", ")}.`);
  console.log(`\n${name}`);
  const suite: Suite = await import(`./suites/${name}.ts`);
  for (const { name, value, unit, target, detail } of await suite.run()) {
    const isMet = "atMost" in target ? value <= target.atMost : value >= target.atLeast;
    const goal = "atMost" in target ? `≤ ${target.atMost}` : `≥ ${target.atLeast}`;
    const figure = Number(value.toFixed(2));
    console.log(
      `  ${isMet ? "met   " : "MISSED"}  ${name}: ${figure}${unit} (target ${goal}${unit}; ${detail})`,
    );
    if (!isMet) process.exitCode = 1;
  }
}
