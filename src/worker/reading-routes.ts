import { openApiResponse } from "../core/openapi/openapi.ts";
import type { WorkerHandlers } from "./handlers.ts";
import { afarHandlers } from "./reading/afar.ts";
import { infraHandlers } from "./reading/infra.ts";
import { visualizeHandlers } from "./reading/visualize.ts";

/** The routes that show the committed brain, the infrastructure and the API itself. */
export const readingHandlers: WorkerHandlers<
  keyof typeof afarHandlers | "GET /infra" | "GET /visualize" | "GET /openapi.json"
> = {
  ...afarHandlers,
  ...infraHandlers,
  ...visualizeHandlers,
  "GET /openapi.json": () => openApiResponse("worker"),
};
