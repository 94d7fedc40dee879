import { type Context, type Env, Hono } from "hono";
import { Problem } from "../problem.ts";
import { type Access, routes } from "./routes.ts";

export type Handler<E extends Env> = (context: Context<E>) => Response | Promise<Response>;

type Server<E extends Env, Side extends "shim" | "worker"> = {
  side: Side;
  /** Throws when the caller may not use the route. It runs before every handler. */
  admit: (context: Context<E>, access: NonNullable<Access[Side]>) => void | Promise<void>;
  handlers: Record<string, Handler<E> | undefined>;
  /** Another rendering of a Problem than JSON, where there is one: a page for a browser. */
  pageFor?: (problem: Problem, context: Context<E>) => Response | undefined;
  /** Told of every error that is not a Problem; the caller learns nothing of it. */
  onCrash: (error: Error) => void;
};

/** Builds one of the two servers from the route table. */
export function buildServer<E extends Env, Side extends "shim" | "worker">(server: Server<E, Side>): Hono<E> {
  const app = new Hono<E>();
  for (const [route, row] of Object.entries<Access>(routes)) {
    const access = row[server.side];
    const handler = server.handlers[route];
    if (access === undefined || handler === undefined) continue;
    const [method = "", path = ""] = route.split(" ");
    app.on(method, path, (context): Response | Promise<Response> => {
      // Staying synchronous where both steps are lets the Node adapter take its fast path.
      const admitted = server.admit(context, access);
      return admitted ? admitted.then(() => handler(context)) : handler(context);
    });
  }

  app.notFound(({ req }) => {
    const allowed = app.routes.filter(({ path }) => path === req.path).map(({ method }) => method);
    const problem =
      allowed.length > 0
        ? new Problem(405, `${req.path} takes ${allowed.join(" or ")}.`, { allow: allowed.join(", ") })
        : new Problem(404, `The ${server.side} has no such route. docs/api.md lists them.`);
    return problem.toResponse();
  });
  app.onError((error, context) => {
    if (error instanceof Problem) return server.pageFor?.(error, context) ?? error.toResponse();
    server.onCrash(error);
    return new Problem(500, `The ${server.side} failed on this request. Its log has the cause.`).toResponse();
  });
  return app;
}
