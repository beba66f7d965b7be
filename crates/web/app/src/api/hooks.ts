// Reading and writing from components. All that is on screen is read again after a write, and every few seconds.

import { notifications } from "@mantine/notifications";
import {
  keepPreviousData,
  QueryCache,
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";

import { type ApiError, call, type Input, type Method, type Path, type Reply } from "./client";
import { writeJson } from "./json";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: ApiError;
  }
}

const LIVE_MILLIS = 5000;
const retry = (failures: number, error: ApiError) => error.isPassing && failures < 2;

export const queries: QueryClient = new QueryClient({
  defaultOptions: { queries: { retry }, mutations: { retry, networkMode: "always" } },
  queryCache: new QueryCache({
    onError: error => void (error.has("UNAUTHENTICATED") && queries.invalidateQueries({ queryKey: ["/session"] })),
  }),
});

interface Reading {
  enabled?: boolean;
  /** False for what does not change, or must not change under the reader's eyes. */
  live?: boolean;
}

const freshness = (live: boolean) =>
  live ? { refetchInterval: LIVE_MILLIS } : { refetchOnWindowFocus: false, refetchOnReconnect: false };

export function useGet<P extends Path<"get">>(
  path: P,
  input?: Input<"get", P>,
  { enabled, live = true }: Reading = {},
) {
  return useQuery({
    queryKey: [path, input],
    queryFn: ({ signal }) => call("get", path, input, { signal }),
    enabled,
    ...freshness(live),
  });
}

export type Item<P extends Path<"get">> = Reply<"get", P> extends { items: (infer T)[] } ? T : never;

/** A paged list, with the `items` of all pages that have been asked for. */
export function useList<P extends Path<"get">>(
  path: P,
  input?: Input<"get", P>,
  { enabled, live = true }: Reading = {},
) {
  const list = useInfiniteQuery({
    queryKey: [path, input, "pages"],
    queryFn: ({ pageParam, signal }) => readPage(path, input, pageParam, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: page => page.next,
    placeholderData: keepPreviousData,
    enabled,
    ...freshness(live),
  });
  return { ...list, items: list.data?.pages.flatMap(page => page.items) };
}

export type List<T> = Omit<
  ReturnType<typeof useList>,
  "items" | "data" | "refetch" | "fetchNextPage" | "fetchPreviousPage" | "promise"
> & {
  items: T[] | undefined;
  refetch: () => unknown;
  fetchNextPage: () => unknown;
};

/** An empty page need not be the last, so this reads on until there is something to show. */
export async function readPage<P extends Path<"get">>(
  path: P,
  input: Input<"get", P> | undefined,
  cursor?: string,
  signal?: AbortSignal,
) {
  for (;;) {
    const paged = { ...input, query: { ...(input?.query as object), cursor } } as unknown as Input<"get", P>;
    const page = (await call("get", path, paged, { signal })) as unknown as { items: Item<P>[]; next?: string | null };
    if (page.items.length || !page.next) return page;
    cursor = page.next;
  }
}

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** The keys of the writes that got no answer. They outlast their dialogs, so repeating one is safe. */
const unanswered = new Map<unknown, string>();

/** `done` is shown when it has succeeded. */
export function useWrite<M extends Method, P extends Path<M>>(method: M, path: P, done?: string) {
  const nameOf = (input: Input<M, P>) =>
    input.body instanceof FormData ? input.body : writeJson([method, path, input]);
  return useMutation({
    mutationFn: (input: Input<M, P>) => {
      const key = unanswered.get(nameOf(input)) ?? newKey();
      unanswered.set(nameOf(input), key);
      return call(method, path, input, { key });
    },
    // A token's secret is not stored, so its key cannot keep a repeat from issuing another.
    retry: path === "/users/{id}/tokens" ? false : retry,
    onSuccess() {
      if (!done) return;
      notifications.clean();
      notifications.show({ message: done, color: "teal", closeButtonProps: { "aria-label": "Dismiss" } });
    },
    onSettled: (_, error, input) => {
      if (!error?.isPassing) unanswered.delete(nameOf(input));
      void queries.invalidateQueries();
    },
  });
}
