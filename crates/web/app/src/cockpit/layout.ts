// Makes a BPMN file ready to be drawn.

const BPMN = "http://www.omg.org/spec/BPMN/20100524/MODEL";
const COLOUR = /^(fill|stroke|color|background-color|border-color)$/;

/** The file's own colours would not suit both themes, and would compete with the path. */
export async function drawable(xml: string, key: string) {
  const file = new DOMParser().parseFromString(xml, "application/xml");
  const all = (name: string, within: Document | Element = file) => [...within.getElementsByTagNameNS("*", name)];
  const process = all("process").find(process => process.id === key);
  if (!process) return xml;
  const nodes = new Map(all("*", process).map(node => [node.id, node]));
  if (all("BPMNShape").some(shape => nodes.has(shape.getAttribute("bpmnElement") ?? ""))) {
    for (const part of all("BPMNDiagram").flatMap(diagram => all("*", diagram))) {
      [...part.attributes]
        .filter(({ localName }) => COLOUR.test(localName))
        .forEach(it => part.removeAttributeNode(it));
    }
    return new XMLSerializer().serializeToString(file);
  }

  // The layouter draws the first process, and follows only the flows that a node itself lists.
  const listed = [...all("incoming"), ...all("outgoing")];
  const others = [...all("process").filter(other => other !== process), ...all("collaboration"), ...all("BPMNDiagram")];
  [...listed, ...others].forEach(part => part.remove());
  for (const flow of all("sequenceFlow", process)) {
    for (const [end, name] of Object.entries({ sourceRef: "outgoing", targetRef: "incoming" })) {
      const reference = Object.assign(file.createElementNS(BPMN, name), { textContent: flow.id });
      nodes.get(flow.getAttribute(end) ?? "")?.append(reference);
    }
  }
  const { layoutProcess } = await import("bpmn-auto-layout");
  return layoutProcess(new XMLSerializer().serializeToString(file));
}
