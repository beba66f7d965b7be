import { Button, Checkbox, CloseButton, FileButton, Group, Paper, Stack, Text } from "@mantine/core";
import { IconFileUpload } from "@tabler/icons-react";
import { type DragEvent, useRef, useState } from "react";
import { useWrite } from "../api/hooks";
import { Failure } from "../ui/Failure";
import { humanize } from "../ui/format";
import { Page, Section, To } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { Diagnostics } from "./Diagnostics";
import { counted, titleOf } from "./outline";

export function Deploy() {
  const [files, setFiles] = useState<File[]>([]);
  const [isOver, setOver] = useState(false);
  const [draft, setDraft] = useState(false);
  const forgetChoice = useRef<() => void>(null);
  const deploy = useWrite("post", "/deployments");
  const { data: deployed, error } = deploy;

  function add(added: File[]) {
    const kept = deployed ? [] : files.filter(({ name }) => !added.some(file => file.name === name));
    change([...kept, ...added]);
    forgetChoice.current?.();
  }
  function change(files: File[]) {
    setFiles(files);
    deploy.reset();
  }
  function drag(event: DragEvent) {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") add([...event.dataTransfer.files]);
  }
  function send() {
    const body = new FormData();
    files.forEach(file => body.append("file", file));
    body.append("draft", String(draft));
    deploy.mutate({ body });
  }

  const diagnostics = deployed?.warnings ?? error?.problem?.diagnostics ?? [];
  return (
    <Page
      title="Deploy"
      back={{ to: "/cockpit", label: "Cockpit" }}
      about="All files are deployed together, or none is."
    >
      <Paper
        withBorder
        p="xl"
        role="group"
        aria-label="Drop files"
        style={{
          borderStyle: "dashed",
          borderWidth: 2,
          borderColor: isOver ? "var(--mantine-color-anchor)" : undefined,
        }}
        onDragOver={drag}
        onDragLeave={drag}
        onDrop={drag}
      >
        <Stack align="center" gap="xs">
          <IconFileUpload size={36} stroke={1.25} aria-hidden />
          <Text ta="center">Drop BPMN, DMN or approval files here</Text>
          <FileButton multiple accept=".bpmn,.dmn,.xml,.yaml,.yml,.json" resetRef={forgetChoice} onChange={add}>
            {props => (
              <Button variant="default" {...props}>
                Choose files
              </Button>
            )}
          </FileButton>
        </Stack>
      </Paper>
      {files.length > 0 && !deployed && (
        <Section title="Files">
          {files.map(file => (
            <Group key={file.name} justify="space-between" wrap="nowrap">
              <Text size="sm" miw={0}>
                {file.name}
              </Text>
              <CloseButton aria-label={`Remove ${file.name}`} onClick={() => change(files.filter(it => it !== file))} />
            </Group>
          ))}
          <Group justify="space-between">
            <Checkbox label="Keep approval definitions as drafts" checked={draft} onChange={() => setDraft(!draft)} />
            <Button loading={deploy.isPending} onClick={send}>
              Deploy {counted(files.length, "file")}
            </Button>
          </Group>
        </Section>
      )}
      {deployed && (
        <Section title="Deployed">
          <Rows
            label="Deployed definitions"
            items={deployed.definitions}
            keyOf={({ id }) => id}
            columns={[
              { title: "Name", cell: it => <To href={`/cockpit/definitions/${it.id}`}>{titleOf(it)}</To> },
              { title: "Kind", cell: ({ family }) => humanize(family) },
              {
                title: "State",
                cell: ({ id }) => <Status value={deployed.drafts.includes(id) ? "draft" : "published"} />,
              },
              { title: "Version", right: true, cell: ({ version }) => version },
            ]}
          />
        </Section>
      )}
      {diagnostics.length ? (
        <Section title={deployed ? "Warnings" : "Nothing was deployed"}>
          <Diagnostics diagnostics={diagnostics} files={files} />
        </Section>
      ) : (
        <Failure error={error} />
      )}
    </Page>
  );
}
