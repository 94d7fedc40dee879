import { isSecretFile } from "../../secrets/files.ts";
import { findSecrets } from "../../secrets/mask.ts";
import type { Found } from "../finding.ts";
import type { ChangedFile, Check } from "../subject.ts";

const advice = "Take it out; once pushed, replace it too, because the history keeps it.";

function lineEnds(text: string, from: number, to: number): number {
  return text.slice(from, to).split("\n").length - 1;
}

function secretsIn({ path, text = "", added }: ChangedFile): Found[] {
  const isAdded = new Set(added.map(({ number }) => number));
  const found: Found[] = [];
  let [line, at] = [1, 0];
  for (const { kind, start, end } of added.length > 0 ? findSecrets(text) : []) {
    line += lineEnds(text, at, start);
    at = start;
    const lines = Array.from({ length: lineEnds(text, start, end) + 1 }, (_, index) => line + index);
    if (lines.some((number) => isAdded.has(number))) {
      found.push({ path, line, severity: "error", message: `A secret (${kind}) is in this file. ${advice}` });
    }
  }
  return found;
}

export const secrets: Check = ({ taken }) =>
  taken.flatMap((file): Found[] => {
    const found = secretsIn(file);
    if (found.length > 0 || !file.after || !isSecretFile(file.path)) return found;
    // Only its name is against it: a certificate or a .env of defaults is no leak.
    const message = "Files of this name hold secrets. If this one does, take it out and ignore it in git.";
    return [{ path: file.path, line: 1, severity: "warning", message }];
  });
