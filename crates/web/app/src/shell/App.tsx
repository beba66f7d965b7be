import { Box } from "@mantine/core";
import { useGet } from "../api/hooks";
import { Loaded } from "../ui/Loaded";
import { Frame } from "./Frame";
import { demo, Signed } from "./session";
import { SignIn } from "./SignIn";

export function App() {
  const session = useGet("/session", undefined, { live: false });
  if (session.data?.user) {
    return (
      <Signed value={session.data.user}>
        <Frame />
      </Signed>
    );
  }
  return (
    <Box component="main" maw={demo ? 760 : 400} mx="auto" px="md" py="10vh">
      <Loaded query={session}>{({ providers }) => <SignIn providers={providers} />}</Loaded>
    </Box>
  );
}
