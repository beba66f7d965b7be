import "@mantine/core/styles.css";
import "@mantine/notifications/styles.css";
import "./shell/base.css";

import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { setNonce } from "get-nonce";
import { createRoot } from "react-dom/client";
import { queries } from "./api/hooks";
import { App } from "./shell/App";
import { theme, variables } from "./shell/theme";

const nonce = document.querySelector<HTMLElement>("meta[property=csp-nonce]")?.nonce ?? "";
setNonce(nonce);

createRoot(document.getElementById("app")!).render(
  <MantineProvider theme={theme} cssVariablesResolver={variables} defaultColorScheme="auto" getStyleNonce={() => nonce}>
    <QueryClientProvider client={queries}>
      <Notifications position="top-center" limit={2} />
      <App />
    </QueryClientProvider>
  </MantineProvider>,
);
