import { Alert } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { Loaded } from "../ui/Loaded";
import { Page, To } from "../ui/Page";
import { DocumentForm } from "./DocumentForm";
import { nameOf, Offered } from "./Offered";

export function Revise({ id }: { id: string }) {
  const request = useGet("/requests/{id}", { id }, { live: false });
  return <Loaded query={request}>{request => <Revision request={request} />}</Loaded>;
}

function Revision({ request }: { request: Schemas["RequestDetail"] }) {
  const files = useGet("/requests/{id}/files", { id: request.id }, { live: false });
  // If another revision arrives later, submitting is refused and what was typed stays.
  const [wasLatest] = useState(request.latest === request.id);
  return (
    <Offered family="approval" code={request.definition}>
      {offering => (
        <Page
          title={`Revise ${request.documentId}`}
          about={`${nameOf(offering)}. This will be revision ${request.revision + 1}, and may need its approvals again.`}
          back={{ to: `/requests/${request.id}`, label: request.documentId }}
        >
          {request.erased && (
            <Alert color="orange" title="The earlier content has been erased, so the form is empty." />
          )}
          {request.latest !== request.id && (
            <Alert color="orange" title="There is a later revision">
              <To href={`/new/revise/${request.latest}`}>Revise the latest one</To>
            </Alert>
          )}
          {wasLatest && (
            <Loaded query={files}>
              {files => <DocumentForm offering={offering} earlier={request} files={files.filter(it => !it.evidence)} />}
            </Loaded>
          )}
        </Page>
      )}
    </Offered>
  );
}
