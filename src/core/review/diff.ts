import { structuredPatch } from "diff";

/** A change as the lines of a unified diff. Where finding one would take too long: all the old lines, then all the new. */
export function diffLines({ before, after }: { before: string | null; after: string }): string[] {
  const patch = structuredPatch("", "", before ?? "", after, "", "", { context: 3, maxEditLength: 1000 });
  if (patch) return patch.hunks.flatMap(({ newStart, lines }) => [`@ line ${newStart}`, ...lines]);
  const marked = (mark: string, text: string | null): string[] =>
    text ? text.split("\n").map((line) => mark + line) : [];
  return [...marked("-", before), ...marked("+", after)];
}
