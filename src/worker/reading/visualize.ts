import { mirrorOf } from "../../../durable-objects/mirror/stub.ts";
import { fieldsOfQuery } from "../../core/boot/question.ts";
import { type Graph, graphQuerySchema, type Indexing } from "../../core/graph/graph.ts";
import { parse } from "../../core/parse.ts";
import type { WorkerHandlers } from "../handlers.ts";
import { respondInConsole, wantsPage } from "../pages/console.tsx";
import { graphPage, indexingPage } from "../pages/graph.tsx";
import { askMirror } from "./mirror.ts";

export const visualizeHandlers: WorkerHandlers<"GET /visualize"> = {
  "GET /visualize": async (context) => {
    const query = parse(graphQuerySchema, fieldsOfQuery(new URL(context.req.url).searchParams), "The query");
    const { value, headers } = await askMirror<Graph | Indexing>(() => mirrorOf(context.env).graph(query));
    if (wantsPage(context))
      return respondInConsole("visualize", "status" in value ? indexingPage(value) : graphPage(value));
    if ("status" in value)
      return Response.json(value, { status: 202, headers: { ...headers, "retry-after": "1" } });
    return Response.json(value, { headers });
  },
};
