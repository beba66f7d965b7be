export default function Trail({ of, id }: { of: "requests" | "cases"; id: string }) {
  return `${of} ${id}`;
}
