/** When a day begins in the reader's zone, or the day that is so many `later`. */
export function startOf(day: string, later = 0) {
  const start = new Date(`${day}T00:00`);
  start.setDate(start.getDate() + later);
  return start.toISOString();
}

export const endOf = (day: string) => startOf(day, 1);
