import { Page } from "../ui/Page";
import { DocumentForm } from "./DocumentForm";
import { BACK, nameOf, Offered } from "./Offered";

export function Submit({ code }: { code: string }) {
  return (
    <Offered family="approval" code={code}>
      {offering => (
        <Page title={nameOf(offering)} about={offering.description} back={BACK}>
          <DocumentForm offering={offering} />
        </Page>
      )}
    </Offered>
  );
}
