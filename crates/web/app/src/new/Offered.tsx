import type { ReactNode } from "react";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { humanize } from "../ui/format";
import { Empty } from "../ui/Listed";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";

export type Offering = Schemas["Offering"];

export const BACK = { to: "/new", label: "New" };

export const nameOf = ({ definition }: Offering) => definition.name ?? humanize(definition.key);

export const useOfferings = () => useGet("/offerings", undefined, { live: false });

interface OfferedProps {
  family: Schemas["Family"];
  code: string;
  children: (offering: Offering) => ReactNode;
}

/** Shows its page if this is among what the user may begin. */
export function Offered({ family, code, children }: OfferedProps) {
  return (
    <Loaded query={useOfferings()}>
      {all => {
        const found = all.find(({ definition }) => definition.family === family && definition.key === code);
        if (found) return children(found);
        return (
          <Page title="Not available" back={BACK}>
            <Empty>You may not begin {code}, or no version of it is in effect.</Empty>
          </Page>
        );
      }}
    </Loaded>
  );
}
