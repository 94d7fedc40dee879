import { afarHandlers } from "./reading/afar.ts";
import { infraHandlers } from "./reading/infra.ts";
import { visualizeHandlers } from "./reading/visualize.ts";

/** The routes that show the committed brain and the infrastructure. */
export const readingHandlers: typeof afarHandlers & typeof infraHandlers & typeof visualizeHandlers = {
  ...afarHandlers,
  ...infraHandlers,
  ...visualizeHandlers,
};
