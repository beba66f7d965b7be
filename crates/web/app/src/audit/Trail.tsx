import { useList } from "../api/hooks";
import { Listed } from "../ui/Listed";
import { Timeline } from "./Timeline";

/** All that happened to a request's document or to a case, oldest first. */
export default function Trail({ of, id }: { of: "requests" | "cases"; id: string }) {
  const trail = useList(`/${of}/{id}/audit`, { id, query: { limit: 200 } });
  return (
    <Listed list={trail} empty="Nothing has happened yet.">
      {entries => <Timeline entries={entries} />}
    </Listed>
  );
}
