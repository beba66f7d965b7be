import { Progress } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import { Facts } from "../ui/Facts";
import { formatNumber, humanize, sentence } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { InstanceLink } from "./Work";

export function BatchPage({ id }: { id: string }) {
  const batch = useQuery({
    queryKey: ["/batches/{id}", id],
    queryFn: ({ signal }) => call("get", "/batches/{id}", { id }, { signal }),
    refetchInterval: ({ state }) => (state.data && !state.data.endedAt ? 500 : false),
  });
  return (
    <Loaded query={batch}>
      {({ kind, total, done, failed, suspended, createdAt, endedAt, failures }) => (
        <Page
          title={humanize(kind)}
          back={{ to: "/cockpit", label: "Cockpit" }}
          about="A batch runs on the server, so you can leave this page."
          status={<Status value={failed ? "failed" : endedAt ? "completed" : suspended ? "suspended" : "running"} />}
        >
          <Section title="Progress">
            <Progress aria-label="Progress" size="lg" value={total ? (100 * done) / total : 100} />
            <Facts
              of={[
                ["Succeeded", `${formatNumber(done - failed)} of ${formatNumber(total)}`],
                ["Failed", failed > 0 && formatNumber(failed)],
                ["Started", <When time={createdAt} />],
                ["Ended", endedAt && <When time={endedAt} />],
              ]}
            />
          </Section>
          {failures.length > 0 && (
            <Rows
              label="Failures"
              items={failures}
              keyOf={({ id }) => id}
              columns={[
                { title: "Item", cell: ({ id }) => (kind === "instance-migration" ? <InstanceLink id={id} /> : id) },
                { title: "Why it failed", cell: ({ message }) => sentence(message) },
              ]}
            />
          )}
        </Page>
      )}
    </Loaded>
  );
}
