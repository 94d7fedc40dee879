import { type ParsedScript, parse } from "unbash";
import { Inquiry } from "../inquiry.ts";
import { isLiteral, UNKNOWN } from "../marks.ts";
import { invoke } from "./invoke.ts";
import { restore, type Scope, scopeOf, type Variables } from "./scope.ts";
import { walkAll } from "./walk.ts";

export const MOST_COMMAND_BYTES = 256 * 1024;
const MOST_DEPTH = 40;
const MOST_STEPS = 50_000;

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
  #steps = 0;

  /** Judges a script's text, in a shell of its own. */
  script(text: string): void {
    if (text.length * 3 > MOST_COMMAND_BYTES && new TextEncoder().encode(text).length > MOST_COMMAND_BYTES) {
      this.note("call.unreadable", "It is over 256 KB. Write long text to a file with the edit tools.");
    } else if (!isLiteral(text) || text.includes("\0")) {
      this.note("call.unreadable", "Its text is computed, or is not valid text.");
    } else this.capture(parse(text), text);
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
    walkAll(this, script?.commands ?? []);
    restore(this, scope);
    this.source = outerSource;
    this.part = part;
    this.input = input;
    return script?.commands.length === 1 ? this.stdout : UNKNOWN;
  }

  /** Judges one program with its arguments. */
  run(argv: string[], settings: string[] = []): void {
    this.enter();
    invoke(this, argv, settings);
    this.leave();
  }

  /** Throws past the limits, which `classify` turns into a denial. */
  enter(): void {
    if (++this.#depth > MOST_DEPTH || ++this.#steps > MOST_STEPS) throw new RangeError("Too much to judge.");
  }

  leave(): void {
    this.#depth--;
  }
}
