import { Button } from "@mantine/core";
import { Link } from "wouter";
import { useGet } from "../api/hooks";
import { humanize } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Money } from "../ui/Money";
import { Page } from "../ui/Page";
import { Person } from "../ui/Person";
import { Status } from "../ui/Status";
import { BlockNotice } from "./BlockNotice";
import RequestOperations from "./RequestOperations";

/** Only what an operator needs of a request. It stays open once the request has left the queue. */
export function QueuedRequest({ id }: { id: string }) {
  const query = useGet("/requests/{id}", { id });
  const request = query.data;
  return (
    <Page
      title={request?.documentId ?? "Request"}
      status={request && <Status value={request.state} />}
      about={
        request && (
          <>
            {humanize(request.documentType)} from <Person id={request.requester} />
            {request.amount && (
              <>
                , for <Money value={request.amount} />
              </>
            )}
          </>
        )
      }
      back={{ to: "/operations", label: "Operations" }}
      actions={
        <Button component={Link} href={`/requests/${id}`} variant="default">
          Open the whole request
        </Button>
      }
    >
      <Loaded query={query}>
        {request => (
          <>
            <BlockNotice request={request} />
            <RequestOperations request={request} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
