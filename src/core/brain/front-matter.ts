import { cleanText } from "./text.ts";
import { type Fault, type Fields, parseFields } from "./yaml.ts";

export type FrontMatter = {
  /** Whether the file opens with `---`, broken or not. */
  isPresent: boolean;
  /** Empty when there is none, or when it is broken. */
  fields: Fields;
  fault?: Fault;
  body: string;
  /** The line of the file on which the body starts. */
  bodyLine: number;
};

/** Splits a Markdown file into its YAML front matter and its body. */
export function readFrontMatter(file: string): FrontMatter {
  const text = cleanText(file);
  const lines = text.split("\n");
  const start = lines.findIndex((line) => line.trim() !== "");
  if (lines[start]?.trimEnd() !== "---") return { isPresent: false, fields: {}, body: text, bodyLine: 1 };

  const end = lines.findIndex((line, index) => index > start && /^(?:---|\.\.\.)\s*$/.test(line));
  if (end < 0) {
    const fault = { line: start + 1, message: "The front matter is never closed: add a `---` line" };
    return { isPresent: true, fields: {}, fault, body: text, bodyLine: 1 };
  }
  const { value = {}, fault } = parseFields(`${lines.slice(start + 1, end).join("\n")}\n`, start + 2);
  return { isPresent: true, fields: value, fault, body: lines.slice(end + 1).join("\n"), bodyLine: end + 2 };
}
