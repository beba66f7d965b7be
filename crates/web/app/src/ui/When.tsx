import { formatRelative, formatTime } from "./format";

/** In the reader's zone. */
export function When({ time, relative }: { time: string | null | undefined; relative?: boolean }) {
  if (!time) return "–";
  const exact = new Date(time).toLocaleString(undefined, { dateStyle: "full", timeStyle: "long" });
  return (
    <time dateTime={time} title={exact} style={{ whiteSpace: "nowrap" }}>
      {relative ? formatRelative(time) : formatTime(time)}
    </time>
  );
}
