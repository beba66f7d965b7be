import { lazy, useState } from "react";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { Failure } from "../ui/Failure";
import { Loading } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { Decision, INBOX } from "./Decision";

const PlainTask = lazy(() => import("../forms/PlainTask"));

export default function TaskPage({ id }: { id: string }) {
  const [holder, setHolder] = useState<string>();
  const [known, setKnown] = useState<Schemas["ApprovalOptions"]>();
  const options = useGet("/tasks/{id}/options", { id, query: { for: holder } });
  const approval = options.data?.approval;
  // The page stays when the request passes out of the reader's sight, as when a colleague decides first.
  if (approval && approval !== known) setKnown(approval);
  if (known) return <Decision task={id} options={known} lost={approval === null} holder={holder} actFor={setHolder} />;
  if (approval === null) return <Other id={id} />;
  if (!options.error) return <Loading />;
  return (
    <Page title="Task" back={INBOX}>
      <Failure error={options.error} retry={options.refetch} />
    </Page>
  );
}

function Other({ id }: { id: string }) {
  const task = useGet("/tasks/{id}", { id }, { live: false });
  if (task.data) return <PlainTask task={task.data} />;
  if (!task.error) return <Loading />;
  return (
    <Page title="Task" back={INBOX}>
      {task.error.has("NOT_FOUND") ? (
        "This task no longer waits for you. Somebody else may have dealt with it."
      ) : (
        <Failure error={task.error} retry={task.refetch} />
      )}
    </Page>
  );
}
