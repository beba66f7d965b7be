import { lazy, Suspense } from "react";
import { Loading } from "../ui/Loaded";
import type { FormProps } from "./filling";
import { GeneratedForm } from "./GeneratedForm";
import { VariableForm } from "./VariableForm";

const CamundaForm = lazy(() => import("./CamundaForm"));

/** The form of a task or of a start event, whatever its kind. */
export function ProcessForm(props: FormProps) {
  if (!props.form.camundaForm)
    return props.form.fields.length ? <GeneratedForm {...props} /> : <VariableForm {...props} />;
  return (
    <Suspense fallback={<Loading />}>
      <CamundaForm {...props} />
    </Suspense>
  );
}
