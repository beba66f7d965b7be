import { AppShell, Burger, Group, NavLink, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { Suspense } from "react";
import { Link, Redirect, useLocation } from "wouter";
import { Loading } from "../ui/Loaded";
import { Missing } from "../ui/Missing";
import { Boundary } from "./Boundary";
import mark from "./mark.svg";
import { SECTIONS } from "./sections";
import { useMe } from "./session";
import { UserMenu } from "./UserMenu";

export function Frame() {
  const me = useMe();
  const [path] = useLocation();
  const [menuOpen, menu] = useDisclosure();
  const current = SECTIONS.find(section => `${path}/`.startsWith(`${section.path}/`));
  if (path === "/") return <Redirect to="/tasks" replace />;
  return (
    <AppShell
      transitionDuration={0}
      header={{ height: 52 }}
      navbar={{ width: 232, breakpoint: "sm", collapsed: { mobile: !menuOpen } }}
      padding={{ base: "sm", sm: "lg" }}
    >
      <AppShell.Header>
        <Group h="100%" px="md" gap="sm" wrap="nowrap">
          <Burger
            opened={menuOpen}
            onClick={menu.toggle}
            hiddenFrom="sm"
            size="sm"
            aria-label="Sections"
            aria-expanded={menuOpen}
          />
          <img src={mark} alt="" width={28} height={28} />
          <Text fw={700} size="lg" flex={1}>
            Paraf
          </Text>
          <UserMenu />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="xs" aria-label="Sections" className="sections" data-open={menuOpen || undefined}>
        {SECTIONS.filter(section => section.offered(me)).map(section => (
          <NavLink
            key={section.path}
            component={Link}
            href={section.path}
            label={section.label}
            leftSection={<section.icon size={18} stroke={1.75} />}
            aria-current={section === current ? "page" : undefined}
            onClick={menu.close}
            bdrs="md"
            fw={500}
          />
        ))}
      </AppShell.Navbar>
      <AppShell.Main>
        <Boundary key={path}>
          <Suspense fallback={<Loading />}>{current ? <current.View /> : <Missing />}</Suspense>
        </Boundary>
      </AppShell.Main>
    </AppShell>
  );
}
