import type { Env } from "../../durable-objects/env.ts";
import type { Key } from "../core/access/keys.ts";
import type { WorkerRoute } from "../core/access/routes.ts";
import type { Handler } from "../core/access/server.ts";

/** `key` is set on the routes that need one. */
export type WorkerEnv = { Bindings: Env; Variables: { key: Key } };

/** The handlers of some of the Worker's routes. A key is checked before they run. */
export type WorkerHandlers<Routes extends WorkerRoute> = Record<Routes, Handler<WorkerEnv>>;
