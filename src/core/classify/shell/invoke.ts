import { tierOfCommand } from "../../policy/rules.ts";
import { isLiteral, SETTINGS, shown, UNKNOWN } from "../marks.ts";
import { bind, nameOf, programName } from "../paths.ts";
import { brainInside } from "../programs/brain.ts";
import { isVersionQuery } from "../programs/code.ts";
import { programs } from "../programs/index.ts";
import { guardUrl } from "../web.ts";
import { mention } from "../writing.ts";
import { isHarmlessSetting, noteSetting, splitSetting } from "./scope.ts";
import type { Shell } from "./shell.ts";

/** Judges one program with its arguments and its `NAME=value` settings, then applies the policy. */
export function invoke(shell: Shell, argv: string[], settings: string[]): void {
  const start = shell.findings.length;
  const [program = "", ...args] = argv;
  const name = programName(program);
  const steering = settings.filter(
    (setting) =>
      !isHarmlessSetting(...splitSetting(setting)) && !(name === "read" && setting.startsWith("IFS=")),
  );
  if (shell.stdin === SETTINGS && args.some((arg) => /env\b|passw|secret|token|key\b/i.test(arg))) {
    shell.note("secret.read", "It picks the environment's variables out of the settings.");
  }
  const rule = programs.get(name);
  if (isVersionQuery(name, args)) shell.note("package.read");
  else if (rule) rule(args, shell);
  else unknown(shell, program);
  for (const setting of steering) noteSetting(shell, splitSetting(setting)[0]);

  if (shell.isPrivilegedFrom(start)) {
    const isOpaque = shell.findings
      .slice(start)
      .some(({ operation, isLowerable }) => operation === "code.run" && isLowerable);
    mention(shell, [...steering, ...args], isOpaque && !(rule && isReader.test(name)));
    for (const arg of args) for (const url of arg.match(/https?:\/\/[^\s"'`)]+/g) ?? []) guardUrl(shell, url);
    if (isOpaque) brainInside(argv, shell);
    if (argv.some((arg) => arg.includes(UNKNOWN))) shell.fixFrom(start);
  }
  const tier = shell.policy && tierOfCommand(shell.policy, [name, ...args], steering);
  if (tier) shell.apply(tier, start);
}

/** These judge their own paths, so one that they only read is not taken for changed. */
const isReader = /^(?:git|grep|rg|find|cat|diff)$/;

function unknown(shell: Shell, program: string): void {
  if (program.includes("/")) {
    shell.note("code.run");
    bind(shell, [program]);
    mention(shell, [program], false);
  } else shell.note("code.run", `The gate does not know ${shown(nameOf(program))}.`);
  if (!isLiteral(program)) shell.fixFrom(shell.findings.length - 1);
}
