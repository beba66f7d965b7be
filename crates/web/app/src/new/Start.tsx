import { TextInput } from "@mantine/core";
import { useState } from "react";
import { useLocation } from "wouter";
import { useGet, useWrite } from "../api/hooks";
import { ProcessForm } from "../forms/ProcessForm";
import { hasRole, useMe } from "../shell/session";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { BACK, nameOf, Offered, type Offering } from "./Offered";

export function Start({ process }: { process: string }) {
  return (
    <Offered family="process" code={process}>
      {offering => <StartForm key={offering.definition.id} offering={offering} />}
    </Offered>
  );
}

function StartForm({ offering }: { offering: Offering }) {
  const { id } = offering.definition;
  const [, navigate] = useLocation();
  const mayInspect = hasRole(useMe(), "admin", "operator", "auditor", "worker");
  const [reference, setReference] = useState("");
  const query = useGet("/definitions/{id}/form", { id }, { live: false });
  const start = useWrite("post", "/definitions/{id}/form", `${nameOf(offering)} has started.`);
  const keyField = query.data?.businessKeyField;

  async function submit(given: Record<string, unknown>) {
    const businessKey = String(keyField ? (given[keyField] ?? "") : reference).trim() || undefined;
    const variables = Object.fromEntries(Object.entries(given).filter(([name]) => name !== keyField));
    const instance = await start.mutateAsync({ id, body: { businessKey, variables } });
    navigate(mayInspect ? `/cockpit/instances/${instance.id}` : "/tasks");
  }

  return (
    <Page title={nameOf(offering)} about={offering.description} back={BACK}>
      <Section title="Details">
        <Loaded query={query}>
          {form => (
            <ProcessForm form={form} action="Start" submit={submit}>
              {!keyField && (
                <TextInput
                  label="Reference"
                  description="The business key, by which it can be found later."
                  value={reference}
                  onChange={({ target }) => setReference(target.value)}
                />
              )}
            </ProcessForm>
          )}
        </Loaded>
      </Section>
    </Page>
  );
}
