import * as z from "zod";

/** Strict, so that a `tier` or any other field that tries to steer the verdict is refused. */
export const callSchema = z.strictObject(
  {
    tool: z.string().min(1).max(256),
    args: z.record(z.string(), z.unknown()).default({}),
    cwd: z.string().max(4096).optional(),
  },
  {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `Remove ${issue.keys.join(", ")}: a call is {tool, args, cwd}, and only the gate's own table sets its tier.`
        : undefined,
  },
);

/** One thing that an agent asks to do. Tools carry Claude Code's names. */
export type Call = z.output<typeof callSchema>;
