import { type Found, plural } from "../finding.ts";
import { TOO_LARGE } from "../snapshot.ts";
import { type Check, PAST_LIMIT } from "../subject.ts";

/** Text that no check saw must not pass for text that all of them found clean. */
export const unread: Check = ({ taken }) => {
  const present = taken.filter(({ after }) => after);
  const found = present
    .filter((file) => file.unread === TOO_LARGE)
    .map(
      ({ path }): Found => ({
        path,
        line: 1,
        severity: "warning",
        message: `Not checked: it is ${TOO_LARGE}.`,
      }),
    );
  const [first, ...others] = present.filter((file) => file.unread === PAST_LIMIT);
  const message = `Not checked, like ${plural(others.length, "other file")}: it is ${PAST_LIMIT}.`;
  return first ? [...found, { path: first.path, line: 1, severity: "warning", message }] : found;
};
