import { Skeleton, Stack } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Failure } from "./Failure";

export function Loading() {
  return (
    <Stack role="status" aria-label="Loading" aria-busy gap="sm">
      {["100%", "100%", "70%"].map((width, row) => (
        <Skeleton key={row} height={36} width={width} />
      ))}
    </Stack>
  );
}

/** What has been read stays on screen while the server is away. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  const failure = <Failure error={query.error} retry={query.refetch} />;
  if (query.data === undefined || (query.error && !query.error.isPassing)) return query.error ? failure : <Loading />;
  return (
    <>
      {failure}
      {children(query.data)}
    </>
  );
}
