import { Alert, Button } from "@mantine/core";
import { Component, type ReactNode } from "react";

/** The usual cause is a server that was upgraded, and no longer has this page's scripts. */
export class Boundary extends Component<{ children: ReactNode }, { failed: boolean }> {
  state = { failed: false };

  static getDerivedStateFromError = () => ({ failed: true });

  render() {
    if (!this.state.failed) return this.props.children;
    return (
      <Alert color="red" title="This page could not be shown.">
        <Button variant="default" onClick={() => location.reload()}>
          Load it again
        </Button>
      </Alert>
    );
  }
}
