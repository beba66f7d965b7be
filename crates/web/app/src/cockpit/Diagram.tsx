import { lazy, Suspense } from "react";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { Loaded, Loading } from "../ui/Loaded";
import type { Outline } from "./outline";

const Canvas = lazy(() => import("./Canvas"));

export type Counts = Record<string, Schemas["Load"]>;

export interface DiagramProps {
  outline: Outline;
  counts: Counts;
  /** An instance's history, which is drawn as its path. */
  visits?: Schemas["Activity"][];
}

export function Diagram(props: DiagramProps) {
  const source = useGet("/definitions/{id}/source", { id: props.outline.id }, { live: false });
  return (
    <Loaded query={source}>
      {({ files }) => (
        <Suspense fallback={<Loading />}>
          <Canvas key={props.outline.id} xml={files[0]!.text} {...props} />
        </Suspense>
      )}
    </Loaded>
  );
}
