// A BPMN diagram. It lies in a box that scrolls as any other, so the wheel, a finger and the keys all work as usual.

import { ActionIcon, Alert, Group, Paper, Text } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { IconZoomIn, IconZoomOut } from "@tabler/icons-react";
import "bpmn-js/dist/assets/diagram-js.css";
import "bpmn-js/dist/assets/bpmn-js.css";
import Viewer from "bpmn-js/lib/Viewer";
import type DiagramCanvas from "diagram-js/lib/core/Canvas";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import classes from "./Canvas.module.css";
import type { DiagramProps } from "./Diagram";
import { drawable } from "./layout";
import { mark } from "./marks";
import { nameIn } from "./outline";

const MARGIN = 36;
const LEGIBLE = { least: 0.55, most: 1.15 };
const ZOOM_STEP = 1.3;
const COLOURS = {
  defaultFillColor: "var(--mantine-color-body)",
  defaultStrokeColor: "var(--mantine-color-dimmed)",
  defaultLabelColor: "var(--mantine-color-text)",
};

interface Drawn {
  viewer: Viewer;
  box: { x: number; y: number; width: number; height: number };
}

function useDrawing(xml: string, key: string) {
  const paper = useRef<HTMLDivElement>(null);
  const [drawn, setDrawn] = useState<Drawn>();
  const [fault, setFault] = useState<string>();
  useEffect(() => {
    const viewer = new Viewer({ container: paper.current!, position: "static", bpmnRenderer: COLOURS });
    let isGone = false;
    function measure() {
      const { x, y, width, height } = (
        viewer.get<DiagramCanvas>("canvas").getActiveLayer() as unknown as SVGGElement
      ).getBBox();
      const box = { x: x - MARGIN, y: y - MARGIN, width: width + 2 * MARGIN, height: height + 2 * MARGIN };
      setDrawn({ viewer, box });
    }
    async function draw() {
      const ready = await drawable(xml, key);
      if (!isGone) await viewer.importXML(ready);
      if (isGone) return;
      measure();
      viewer.on("root.set", measure);
    }
    draw().catch((error: Error) => isGone || setFault(error.message));
    return () => {
      isGone = true;
      viewer.destroy();
    };
  }, [xml, key]);
  return { paper, drawn, fault };
}

export default function Canvas({ xml, outline, counts, visits }: DiagramProps & { xml: string }) {
  const { paper, drawn, fault } = useDrawing(xml, outline.key);
  const { ref: frame, width: room } = useElementSize();
  const [zoom, setZoom] = useState(0);
  const { width = 1, height = 160 } = drawn?.box ?? {};
  const scale = Math.min(Math.max(room / width, LEGIBLE.least), LEGIBLE.most) * ZOOM_STEP ** zoom;

  useLayoutEffect(() => {
    const canvas = drawn?.viewer.get<DiagramCanvas>("canvas");
    canvas?.resized();
    canvas?.viewbox(drawn!.box);
  }, [drawn, scale]);
  useEffect(
    () => drawn && mark(drawn.viewer, counts, visits ?? [], id => nameIn(outline, id)),
    [drawn, counts, visits, outline],
  );

  if (fault) return <Alert title="The diagram cannot be drawn.">{fault}</Alert>;
  return (
    <Paper withBorder>
      <div ref={frame} className={classes.frame}>
        <div className={classes.scroller} role="group" aria-label="Diagram" aria-busy={!drawn} tabIndex={0}>
          <div
            ref={paper}
            className={classes.paper}
            style={{ width: Math.floor(width * scale), height: height * scale }}
          />
        </div>
      </div>
      <Group justify="space-between" px="md" py={6} className={classes.legend}>
        <Group gap="md">
          {visits && <Key kind="passed">Passed</Key>}
          <Key kind="running">Waiting</Key>
          <Key kind="incidents">Incidents</Key>
        </Group>
        <ActionIcon.Group>
          <ActionIcon variant="default" aria-label="Zoom out" disabled={zoom <= -5} onClick={() => setZoom(zoom - 1)}>
            <IconZoomOut size={16} />
          </ActionIcon>
          <ActionIcon variant="default" aria-label="Zoom in" disabled={zoom >= 3} onClick={() => setZoom(zoom + 1)}>
            <IconZoomIn size={16} />
          </ActionIcon>
        </ActionIcon.Group>
      </Group>
    </Paper>
  );
}

function Key({ kind, children }: { kind: string; children: string }) {
  return (
    <Text size="xs" c="dimmed" className={classes.key} data-kind={kind}>
      {children}
    </Text>
  );
}
