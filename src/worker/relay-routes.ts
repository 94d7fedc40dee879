import type { WorkerHandlers } from "./handlers.ts";

export const relayHandlers: WorkerHandlers<never> = {};
