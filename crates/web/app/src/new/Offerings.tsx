import { Paper, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { Link } from "wouter";
import { Empty } from "../ui/Listed";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { nameOf, useOfferings } from "./Offered";

const KINDS = [
  { family: "approval", path: "request", title: "Ask for approval" },
  { family: "process", path: "process", title: "Start a process" },
];

export function Offerings() {
  return (
    <Page title="New" about="What you may submit or start.">
      <Loaded query={useOfferings()}>
        {all => (
          <>
            {!all.length && (
              <Empty>There is nothing for you to submit or start. An administrator can change that.</Empty>
            )}
            {KINDS.map(({ family, path, title }) => {
              const offerings = all.filter(({ definition }) => definition.family === family);
              if (!offerings.length) return null;
              offerings.sort((one, other) => nameOf(one).localeCompare(nameOf(other)));
              return (
                <Stack key={family} component="section" aria-label={title} gap="xs">
                  <Title order={2}>{title}</Title>
                  <SimpleGrid cols={{ base: 1, xs: 2, lg: 3 }}>
                    {offerings.map(offering => (
                      <Paper
                        key={offering.definition.id}
                        component={Link}
                        href={`/new/${path}/${encodeURIComponent(offering.definition.key)}`}
                        withBorder
                        p="md"
                      >
                        <Text fw={600} c="var(--mantine-color-anchor)">
                          {nameOf(offering)}
                        </Text>
                        <Text size="sm" c="dimmed" lineClamp={3}>
                          {offering.description}
                        </Text>
                      </Paper>
                    ))}
                  </SimpleGrid>
                </Stack>
              );
            })}
          </>
        )}
      </Loaded>
    </Page>
  );
}
