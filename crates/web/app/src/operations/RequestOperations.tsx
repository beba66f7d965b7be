import type { Schemas } from "../api/client";

export default function RequestOperations({ request }: { request: Schemas["RequestDetail"] }) {
  return request.state;
}
