import { Group, NativeSelect, SimpleGrid, Stack, Text, TextInput, Title } from "@mantine/core";
import { useState } from "react";
import { call, type Schemas } from "../api/client";
import { Facts } from "../ui/Facts";
import { formatDay } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { AdminPage } from "./AdminPage";
import { CalendarDialog } from "./CalendarDialog";
import { useDirectory, useMerge, WITHOUT_USERS } from "./directory";
import { AdminAct, Edit, IN_ROW, PRIMARY, SMALL } from "./Edit";
import { Portion } from "./Portion";

type Calendar = Schemas["Calendar"];

const days = (range: string) => range.replace(/\b\w/g, letter => letter.toUpperCase()).replace("-", " to ");

export function Calendars() {
  const directory = useDirectory();
  return (
    <AdminPage
      about="Deadlines count only the working hours of a unit's calendar."
      actions={<Edit<Calendar> label="New calendar" button={PRIMARY} dialog={props => <CalendarDialog {...props} />} />}
    >
      <Loaded query={directory}>
        {({ calendars = {} }) => (
          <Portion of={Object.entries(calendars)} empty="There are no calendars yet.">
            {items => (
              <SimpleGrid cols={{ base: 1, md: 2 }} style={{ alignItems: "start" }}>
                {items.map(([id, calendar]) => (
                  <Section
                    key={id}
                    title={id}
                    actions={
                      <Edit
                        label="Edit hours"
                        button={SMALL}
                        of={calendar}
                        dialog={props => <CalendarDialog id={id} {...props} />}
                      />
                    }
                  >
                    <Facts
                      of={[
                        ["Time zone", calendar.zone],
                        ...Object.entries(calendar.hours ?? {}).map(([range, spans]): [string, string] => [
                          days(range),
                          spans.join(", "),
                        ]),
                      ]}
                    />
                    <Holidays id={id} holidays={calendar.holidays ?? []} />
                  </Section>
                ))}
              </SimpleGrid>
            )}
          </Portion>
        )}
      </Loaded>
    </AdminPage>
  );
}

function Holidays({ id, holidays }: { id: string; holidays: string[] }) {
  const { merge } = useMerge();
  const [year, setYear] = useState(() => String(new Date().getFullYear()));
  const years = [...new Set([year, ...holidays.map(day => day.slice(0, 4))])].sort();
  const shown = holidays.filter(day => day.startsWith(year));

  async function add(day: string) {
    await merge({ calendars: { [id]: { moreHolidays: [day] } } });
    setYear(day.slice(0, 4));
  }

  async function remove(day: string) {
    const latest = (await call("get", "/directory", WITHOUT_USERS)).calendars?.[id]?.holidays;
    return merge({ calendars: { [id]: { holidays: latest?.filter(other => other !== day) } } });
  }

  return (
    <Stack gap={4}>
      <Group gap="xs">
        <Title order={3} flex={1}>
          Holidays
        </Title>
        <NativeSelect
          size="xs"
          aria-label="Year"
          data={years}
          value={year}
          onChange={({ target }) => setYear(target.value)}
        />
        <AdminAct label="Add a holiday" button={SMALL} run={({ day = "" }) => add(day)}>
          <TextInput type="date" name="day" label="Day" required data-autofocus />
        </AdminAct>
      </Group>
      {shown.map(day => (
        <Group key={day} justify="space-between">
          <Text size="sm">{formatDay(day)}</Text>
          <AdminAct
            label="Remove"
            title="Remove the holiday"
            button={IN_ROW}
            danger
            about={`${formatDay(day)} gets its usual hours.`}
            run={() => remove(day)}
          />
        </Group>
      ))}
      {!shown.length && (
        <Text size="sm" c="dimmed">
          None in {year}.
        </Text>
      )}
    </Stack>
  );
}
