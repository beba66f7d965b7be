import { Button, Center } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { Empty } from "../ui/Listed";

const AT_ONCE = 100;

/** A list that came whole, shown a part at a time. */
export function Portion<T>({ of, empty, children }: { of: T[]; empty: string; children: (items: T[]) => ReactNode }) {
  const [most, setMost] = useState(AT_ONCE);
  if (!of.length) return <Empty>{empty}</Empty>;
  return (
    <>
      {children(of.slice(0, most))}
      {of.length > most && (
        <Center>
          <Button variant="default" onClick={() => setMost(most + AT_ONCE)}>
            Show more
          </Button>
        </Center>
      )}
    </>
  );
}
