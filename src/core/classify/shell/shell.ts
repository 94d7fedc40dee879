import { type ParsedScript, parse } from "unbash";
import { Inquiry } from "../inquiry.ts";
import { isLiteral, UNKNOWN } from "../marks.ts";
import { invoke } from "./invoke.ts";
import { restore, type Scope, scopeOf, type Variables } from "./scope.ts";
import { walkAll } from "./walk.ts";

export const MOST_COMMAND_BYTES = 256 * 1024;
const MOST_DEPTH = 40;
/** What is found in a broken script is only a courtesy, and each level of it is scanned again. */
const MOST_BROKEN = 2000;

/** The parser takes seconds over thousands of open substitutions, so they are counted first. */
function isDeeplyOpen(text: string): boolean {
  let depth = 0;
  for (const [found] of text.matchAll(/[$<>]\(|\)/g)) {
    depth = found === ")" ? Math.max(0, depth - 1) : depth + 1;
    if (depth > MOST_DEPTH) return true;
  }
  return false;
}

/** A shell that runs nothing: it follows a command's folders, variables and pipes as far as they can be known. */
export class Shell extends Inquiry {
  variables: Variables = new Map();
  /** What the part being judged reads and prints, in marks. */
  stdin = UNKNOWN;
  stdout = UNKNOWN;
  isPiped = false;
  /** The text of its here-document or here-string. */
  input: string | undefined;
  /** The text that the syntax tree's positions refer to. */
  source = "";
  /** Where `break` and `continue` left the loop being judged. */
  exits: Scope[] = [];
  /** Whether an earlier part looked up the gate's own processes. */
  hasFoundGate = false;
  #depth = 0;

  /** Judges a script's text, in a shell of its own. */
  script(text: string): void {
    if (text.length * 3 > MOST_COMMAND_BYTES && new TextEncoder().encode(text).length > MOST_COMMAND_BYTES) {
      this.note("call.unreadable", "It is over 256 KB. Write long text to a file with the edit tools.");
    } else if (!isLiteral(text) || text.includes("\0")) {
      this.note("call.unreadable", "Its text is computed, or is not valid text.");
    } else if (text.length > MOST_BROKEN && isDeeplyOpen(text)) this.spend(Infinity);
    else this.capture(parse(text), text);
  }

  /** Judges a parsed script in a subshell, and tells what it prints. */
  capture(script: ParsedScript | undefined, source = this.source): string {
    const [scope, outerSource, part, input] = [scopeOf(this), this.source, this.part, this.input];
    const [error] = script?.errors ?? [];
    this.source = script?.source ?? source;
    if (!script || error) {
      this.part = this.source;
      this.note(
        "call.unreadable",
        `It does not parse as Bash: ${error?.message ?? "a substitution is broken"}.`,
      );
    }
    const length = script ? script.end - script.pos : 0;
    this.spend(length / 64);
    if (script && !(error && length > MOST_BROKEN)) walkAll(this, script.commands);
    restore(this, scope);
    this.source = outerSource;
    this.part = part;
    this.input = input;
    return script?.commands.length === 1 ? this.stdout : UNKNOWN;
  }

  /** Judges one program with its arguments. */
  run(argv: string[], settings: string[] = []): void {
    this.enter();
    this.spend(argv.length / 4);
    invoke(this, argv, settings);
    this.leave();
  }

  enter(): void {
    this.spend(++this.#depth > MOST_DEPTH ? Infinity : 1);
  }

  leave(): void {
    this.#depth--;
  }
}
