import type { WorkerHandlers } from "./handlers.ts";

export const readingHandlers: WorkerHandlers<never> = {};
