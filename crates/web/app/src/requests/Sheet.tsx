import { Paper, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Facts } from "../ui/Facts";
import { isPast } from "../ui/format";
import { Money } from "../ui/Money";
import { Page, Section } from "../ui/Page";
import { Person } from "../ui/Person";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { Changes } from "./Changes";
import { Conversation } from "./Conversation";
import { Document } from "./Document";
import type { Dossier } from "./dossier";
import { Notices } from "./Notices";
import { Progress } from "./Progress";
import { Proposal } from "./Proposal";
import classes from "./request.module.css";

interface SheetProps {
  dossier: Dossier;
  back: { to: string; label: string };
  actions: ReactNode;
  notices?: ReactNode;
  /** Above the amount. */
  lead?: ReactNode;
  dueAt?: string | null;
  /** Above the route. */
  aside?: ReactNode;
  /** Below the document. */
  children?: ReactNode;
}

/** A request as both its approvers and its requester read it. */
export function Sheet({ dossier, back, actions, notices, lead, dueAt, aside, children }: SheetProps) {
  const { request, outline } = dossier;
  const effects = [request.execution.effect, ...(request.proposal?.consequences ?? [])].filter(Boolean);
  return (
    <Page
      title={outline.summary ?? `${outline.name} ${request.documentId}`}
      about={`${outline.name} ${request.documentId} · revision ${request.revision}`}
      status={<Status value={request.state} />}
      back={back}
      actions={actions && <div className={classes.bar}>{actions}</div>}
    >
      {notices}
      <Notices dossier={dossier} />
      <div className={classes.columns}>
        <div className={classes.column}>
          <Paper component="section" aria-label="Summary" withBorder p="md">
            <Stack gap="sm">
              {lead}
              {request.amount && (
                <div className={classes.amount}>
                  <Money value={request.amount} />
                </div>
              )}
              <Facts
                of={[
                  ["Requested by", <Person key="by" id={request.requester} />],
                  ["Created by", request.createdBy && <Person id={request.createdBy} />],
                  ["Due", dueAt && <Deadline time={dueAt} />],
                  [
                    request.state === "pending" ? "Expires" : "Valid until",
                    request.expiresAt && <When time={request.expiresAt} />,
                  ],
                  [request.state === "pending" ? "If approved" : "What approval sets off", effects.join("\n") || null],
                ]}
              />
            </Stack>
          </Paper>
          <Proposal dossier={dossier} />
          {outline.revised && !request.erased && (
            <Section title="Changed since the last revision">
              <Changes dossier={dossier} of={request.id} />
            </Section>
          )}
          <Document dossier={dossier} />
          {children}
        </div>
        <div className={classes.column}>
          {aside}
          <Progress dossier={dossier} />
          <Conversation dossier={dossier} />
        </div>
      </div>
    </Page>
  );
}

function Deadline({ time }: { time: string }) {
  return (
    <Text span inherit c={isPast(time) ? "red" : undefined}>
      <When time={time} /> ({isPast(time) && "overdue, "}
      <When time={time} relative />)
    </Text>
  );
}
