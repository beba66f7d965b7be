import { useState } from "react";
import { call, type Schemas } from "../api/client";
import { hasRole, useMe } from "../shell/session";
import { Act } from "../ui/Act";
import { Section } from "../ui/Page";
import { DecisionTable } from "./DecisionTable";
import type { Outline } from "./outline";
import { readVariables, VariablesInput } from "./VariablesInput";

/** The server evaluates only the latest version. */
export function DecisionTrial({ outline: { id, key, tenant }, isLatest }: { outline: Outline; isLatest: boolean }) {
  const [evaluation, setEvaluation] = useState<Schemas["Evaluated"]>();
  const trial = hasRole(useMe(), "admin", "operator", "worker") && isLatest && (
    <Act
      label="Evaluate"
      about="This shows which rules match. Nothing is stored."
      run={async ({ variables }) => {
        const body = { decision: key, tenant, variables: readVariables(variables) };
        setEvaluation(await call("post", "/evaluations", { body }));
      }}
    >
      <VariablesInput description="What the decision reads, as JSON." />
    </Act>
  );
  return (
    <Section title="Rules" actions={trial}>
      <DecisionTable definition={id} decision={key} evaluation={evaluation} />
    </Section>
  );
}
