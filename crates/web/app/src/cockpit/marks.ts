// Puts counts and an instance's path on a drawn diagram.

import type Viewer from "bpmn-js/lib/Viewer";
import type Canvas from "diagram-js/lib/core/Canvas";
import type ElementRegistry from "diagram-js/lib/core/ElementRegistry";
import type Overlays from "diagram-js/lib/features/overlays/Overlays";
import type { Connection } from "diagram-js/lib/model/Types";
import type { Schemas } from "../api/client";
import classes from "./Canvas.module.css";
import type { Counts } from "./Diagram";
import { counted, shapeOf } from "./outline";

type Visit = Schemas["Activity"];

const TAKES_ONE_FLOW = ["bpmn:ExclusiveGateway", "bpmn:EventBasedGateway"];

/** History has no flows, so a flow counts as taken where its target began after its source. */
function flowsTaken(registry: ElementRegistry, visits: Visit[]) {
  return visits.flatMap(({ element, endedAt, cancelled }, place) => {
    const shape = registry.get(element);
    if (!shape || !endedAt || cancelled) return [];
    const flows = shape.outgoing as Connection[];
    const taken = visits.slice(place + 1).flatMap(later => flows.filter(flow => flow.target?.id === later.element));
    return (TAKES_ONE_FLOW.includes(shape.type as string) ? taken.slice(0, 1) : taken).map(flow => flow.id);
  });
}

function badge(kind: "running" | "incidents", count: number, label: string) {
  const element = Object.assign(document.createElement("span"), { className: classes[kind], title: label });
  return Object.assign(element, { role: "img", ariaLabel: label, textContent: count.toLocaleString() });
}

/** Gives the function that takes the marks off again. */
export function mark(viewer: Viewer, counts: Counts, visits: Visit[], nameOf: (id: string) => string) {
  const [canvas, overlays] = [viewer.get<Canvas>("canvas"), viewer.get<Overlays>("overlays")];
  const registry = viewer.get<ElementRegistry>("elementRegistry");
  const passed = [...visits.map(visit => shapeOf(visit.element)), ...flowsTaken(registry, visits)];
  const markers = passed.map((id): [string, string] => [id, "passed"]);
  for (const [element, { running, incidents }] of Object.entries(counts)) {
    const id = shapeOf(element);
    if (!registry.get(id)) continue;
    markers.push([id, incidents ? "failing" : "current"]);
    if (running && id === element) {
      const html = badge("running", running, `${running} waiting at ${nameOf(id)}`);
      overlays.add(id, "count", { position: { top: -16, left: -14 }, html });
    }
    if (incidents) {
      const html = badge("incidents", incidents, `${counted(incidents, "incident")} at ${nameOf(id)}`);
      overlays.add(id, "count", { position: { top: -16, right: 12 }, html });
    }
  }
  const drawn = markers.filter(([id]) => registry.get(id));
  drawn.forEach(([id, marker]) => canvas.addMarker(id, marker));
  return () => {
    overlays.remove({ type: "count" });
    drawn.filter(([id]) => registry.get(id)).forEach(([id, marker]) => canvas.removeMarker(id, marker));
  };
}
