import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./toolchain.mjs";

/**
 * @param {string} folder of an installed package
 * @returns {string}
 */
function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder)
    .filter((file) => /^(?:licen[cs]e|copying|notice|third.?party)/i.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  if (texts.length === 0 && !license) throw new Error(`${name} names no licence, so it cannot be bundled.`);
  const by = author ? ` Its author is ${author.name ?? author}.` : "";
  const body = texts.join("\n\n") || `The package names this licence and carries no text of it.${by}`;
  return `${"=".repeat(80)}\n${name} ${version} (${license ?? "see below"})\n\n${body}\n`;
}

/**
 * The licence of every package that has code in the bundles.
 * @param {(import("esbuild").Metafile | undefined)[]} metafiles
 * @returns {string}
 */
export function noticesOf(metafiles) {
  const inputs = metafiles
    .flatMap((metafile) => Object.values(metafile?.outputs ?? {}))
    .flatMap((output) => Object.keys(output.inputs));
  const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
  const notices = [...folders].sort().map((folder) => noticeOf(join(root, folder)));
  return ["The files in this folder hold code from these packages.\n", ...notices].join("\n");
}
