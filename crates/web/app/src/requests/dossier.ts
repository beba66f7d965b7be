import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { humanize } from "../ui/format";

/** A request is one revision, so reading it again never brings another document. */
export interface Dossier {
  request: Schemas["RequestDetail"];
  outline: Schemas["RequestOutline"];
}

/** What has been read stays, even once the reader may no longer see it. */
export function useDossier(id: string, live = true) {
  const request = useGet("/requests/{id}", { id }, { live });
  const outline = useGet("/requests/{id}/outline", { id }, { live });
  return {
    dossier: request.data && outline.data && { request: request.data, outline: outline.data },
    error: request.error ?? outline.error,
    retry: () => Promise.all([request.refetch(), outline.refetch()]),
  };
}

export const stepOf = ({ outline }: Dossier, key: string) => outline.steps.find(step => step.key === key);

export const stepName = (dossier: Dossier, key: string) => stepOf(dossier, key)?.name ?? humanize(key);

export const VERDICTS: Record<Schemas["Verdict"], string> = {
  approve: "approved",
  reject: "rejected",
  "request-change": "asked for a change",
  abstain: "abstained",
};
