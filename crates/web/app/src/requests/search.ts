import { useList } from "../api/hooks";

export const PRIORITIES = ["urgent", "high", "normal", "low"];

/** One box finds both: the document with exactly this id or, without one, those whose summary has these words. */
export function useSearch(path: "/tasks" | "/requests", text: string | undefined) {
  const exact = useList(path, { query: { documentId: text, limit: 1 } }, { enabled: Boolean(text), live: false });
  return text && exact.items?.length && !exact.isPlaceholderData ? { documentId: text } : { summary: text };
}
