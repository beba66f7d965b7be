import type { Schemas } from "../api/client";

export default function PlainTask({ task }: { task: Schemas["Task"] }) {
  return task.name;
}
