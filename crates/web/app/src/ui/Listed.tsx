import { Button, Center, Stack, Text } from "@mantine/core";
import { IconInbox } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { List } from "../api/hooks";
import { Failure } from "./Failure";
import { Loading } from "./Loaded";

export function Empty({ children }: { children: ReactNode }) {
  return (
    <Stack align="center" gap={4} py="xl" c="dimmed">
      <IconInbox size={32} stroke={1.25} aria-hidden />
      <Text size="sm" ta="center">
        {children}
      </Text>
    </Stack>
  );
}

/** A paged list with its loading, empty and error states. */
export function Listed<T>({
  list,
  empty,
  children,
}: {
  list: List<T>;
  empty: ReactNode;
  children: (items: T[]) => ReactNode;
}) {
  const { items, error } = list;
  return (
    <Stack gap="sm">
      <Failure error={error} retry={list.refetch} />
      {!items && !error && <Loading />}
      {items && (items.length ? children(items) : <Empty>{empty}</Empty>)}
      {list.hasNextPage && (
        <Center>
          <Button variant="default" loading={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
            Show more
          </Button>
        </Center>
      )}
    </Stack>
  );
}
