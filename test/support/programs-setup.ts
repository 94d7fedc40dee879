import { giteaProgram } from "../../src/cli/up/gitea-program.ts";

/** Installs Gitea once, before test files start to race for it. Without one, the run fails and says why. */
export default function setup() {
  giteaProgram();
}
