import { Grid, Stack } from "@mantine/core";
import { useGet } from "../api/hooks";
import { Facts } from "../ui/Facts";
import { humanize } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Money } from "../ui/Money";
import { Page, Section, To } from "../ui/Page";
import { Person } from "../ui/Person";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { ExportDocument } from "./ExportEvidence";
import { Holds } from "./Holds";
import Trail from "./Trail";
import { Verification } from "./Verification";

/** Each part loads by itself, so that a record too damaged to read still shows why. */
export function DocumentRecord({ id }: { id: string }) {
  const request = useGet("/requests/{id}", { id });
  const { data } = request;
  return (
    <Page
      title={data ? `Record of ${data.documentId}` : "Record"}
      about={data && `${humanize(data.documentType)}, over all its revisions`}
      back={{ to: "/audit", label: "Audit" }}
      actions={data && <ExportDocument documentId={data.documentId} documentType={data.documentType} />}
    >
      <Verification id={id} />
      <Grid>
        <Grid.Col span={{ base: 12, md: 8 }}>
          <Section title="Trail">
            <Trail of="requests" id={id} />
          </Section>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 4 }}>
          <Stack>
            <Section title="Request" actions={<To href={`/requests/${id}`}>Open the request</To>}>
              <Loaded query={request}>
                {it => (
                  <Facts
                    of={[
                      ["Revision", it.revision],
                      ["State", <Status value={it.state} />],
                      ["Amount", it.amount && <Money value={it.amount} />],
                      ["Requester", <Person id={it.requester} />],
                      ["Unit", it.unit],
                      ["Submitted", <When time={it.submittedAt} />],
                      ["Contents", it.erased && "Erased"],
                      ["Later", it.latest !== id && <To href={`/audit/requests/${it.latest}`}>The latest revision</To>],
                    ]}
                  />
                )}
              </Loaded>
            </Section>
            <Holds of="requests" id={id} />
          </Stack>
        </Grid.Col>
      </Grid>
    </Page>
  );
}
