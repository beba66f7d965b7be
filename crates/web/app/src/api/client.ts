// The one way to the server. Its types are generated from the OpenAPI description.

import createClient from "openapi-fetch";
import { isRecord, readJson, writeJson } from "./json";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];
export type Method = "get" | "post" | "put" | "patch" | "delete";
export type Path<M extends Method> = {
  [P in keyof paths]: paths[P] extends Record<M, object> ? P : never;
}[keyof paths];

type Operation<M extends Method, P extends Path<M>> = NonNullable<paths[P][M]>;
type Json<T> = T extends { content: { "application/json": infer J } } ? J : null;
type Replies<O> = O extends { responses: infer R } ? R[Exclude<keyof R, "default">] : never;
type BodyOf<O> = O extends { requestBody?: infer B } ? NonNullable<B> : never;

export type Reply<M extends Method, P extends Path<M>> = Json<Replies<Operation<M, P>>>;
export type Query<M extends Method, P extends Path<M>> =
  Operation<M, P> extends { parameters: { query?: infer Q } } ? NonNullable<Q> : never;
export type Body<M extends Method, P extends Path<M>> =
  BodyOf<Operation<M, P>> extends { content: { "application/json": infer J } } ? J : FormData;

export interface Input<M extends Method, P extends Path<M>> {
  /** The path's `{id}`. */
  id?: string;
  query?: Query<M, P>;
  body?: Body<M, P>;
}

/** A refusal by the server, or without a `problem` a call that got no answer from it. */
export class ApiError extends Error {
  constructor(readonly problem?: Schemas["Problem"]) {
    super(problem?.detail ?? "The server could not be reached.");
  }

  /** For input that the app itself cannot read. */
  static saying(cause: unknown) {
    const detail = cause instanceof Error ? cause.message : String(cause);
    return new ApiError({
      type: "",
      title: "",
      status: 400,
      code: "INVALID_REQUEST",
      detail,
      reasons: [],
      diagnostics: [],
    });
  }

  has(code: string) {
    return this.problem?.code === code || Boolean(this.problem?.reasons.some(reason => reason.code === code));
  }

  /** Whether the same call may succeed in a moment. */
  get isPassing() {
    return !this.problem || this.problem.status === 503;
  }
}

export const API = "/api/v1";

const client = createClient<Record<string, Record<Method, object>>>({
  baseUrl: API,
  headers: { "Paraf-Csrf": "1" },
  bodySerializer: (body: unknown) => (body instanceof FormData ? body : writeJson(body)),
});

export async function call<M extends Method, P extends Path<M>>(
  method: M,
  path: P,
  { id, query, body }: Input<M, P> = {},
  { key, signal }: { key?: string; signal?: AbortSignal } = {},
): Promise<Reply<M, P>> {
  const options = {
    params: { path: { id }, query },
    body,
    signal,
    headers: { "Idempotency-Key": key },
    parseAs: "text",
  };
  const send = client.request as (method: Method, path: string, options: object) => Promise<Answer>;
  const { data, error, response } = await send(method, path, options).catch(() => Promise.reject(new ApiError()));
  if (!response.ok)
    throw new ApiError(isRecord(error) && "reasons" in error ? (error as Schemas["Problem"]) : undefined);
  return (data ? readJson(data) : null) as Reply<M, P>;
}

interface Answer {
  data?: string;
  error?: unknown;
  response: Response;
}
