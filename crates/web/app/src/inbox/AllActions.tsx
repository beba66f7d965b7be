import { Modal, Stack, Text, UnstyledButton } from "@mantine/core";
import type { Schemas } from "../api/client";
import shared from "../requests/request.module.css";
import { type Action, ACTIONS, whyNot } from "./actions";
import classes from "./inbox.module.css";

interface AllActionsProps {
  options: Schemas["ApprovalOptions"];
  /** Whether the reader holds the task. */
  claimed: boolean;
  choose: (action: Action | undefined) => void;
}

/** Every action: what it does or, where it is not allowed, why not. */
export function AllActions({ options, claimed, choose }: AllActionsProps) {
  const actions = (Object.keys(ACTIONS) as Action[]).filter(action => action !== (claimed ? "claim" : "release"));
  return (
    <Modal opened onClose={() => choose(undefined)} title="All actions">
      <Stack gap={0} className={shared.sheet}>
        {actions.map(action => {
          const obstacle = whyNot(options, action);
          return (
            <UnstyledButton
              key={action}
              className={classes.option}
              aria-disabled={obstacle ? true : undefined}
              onClick={() => !obstacle && choose(action)}
            >
              <Text span display="block" size="sm" fw={obstacle ? 400 : 600}>
                {ACTIONS[action].label}
              </Text>
              <Text span display="block" size="xs" c="dimmed">
                {obstacle ? `Not possible. ${obstacle}` : ACTIONS[action].about}
              </Text>
            </UnstyledButton>
          );
        })}
      </Stack>
    </Modal>
  );
}
