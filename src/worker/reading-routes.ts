import type { WorkerHandlers } from "./handlers.ts";
import { infraHandlers } from "./reading/infra.ts";

export const readingHandlers: WorkerHandlers<"GET /infra"> = { ...infraHandlers };
