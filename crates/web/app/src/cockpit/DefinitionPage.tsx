import { Alert, Button, Checkbox, NativeSelect } from "@mantine/core";
import { Link, useLocation } from "wouter";
import type { Schemas } from "../api/client";
import { useGet, useWrite } from "../api/hooks";
import { Act } from "../ui/Act";
import { download } from "../ui/Export";
import { formatNumber } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page, To } from "../ui/Page";
import { type Column, Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { ApprovalRoute } from "./ApprovalRoute";
import { DecisionTrial } from "./DecisionTrial";
import { IncidentCount } from "./Definitions";
import { Diagram } from "./Diagram";
import { Instances } from "./Instances";
import { counted, type Outline, titleOf, useMayOperate, useVersions } from "./outline";
import { Panes } from "./Panes";
import { Incidents, Jobs } from "./Work";

type Version = Schemas["DefinitionLoad"];

export function DefinitionPage({ id }: { id: string }) {
  return <Loaded query={useGet("/definitions/{id}", { id })}>{outline => <Definition outline={outline} />}</Loaded>;
}

function Definition({ outline }: { outline: Outline }) {
  const { id, family } = outline;
  const [, navigate] = useLocation();
  const versions = useVersions(outline);
  const counts = useGet("/definitions/{id}/statistics", { id }, { enabled: family !== "decision" });
  const file = useGet("/definitions/{id}/source", { id }, { live: false }).data?.files[0];
  const standing = useGet("/versions/{id}", { id }, { enabled: family === "approval" }).data?.status;
  const mayOperate = useMayOperate() && family === "process";
  const actions = (
    <>
      {versions && versions.length > 1 && (
        <NativeSelect
          aria-label="Version"
          value={id}
          data={versions.map(({ id, version, running }) => ({
            value: id,
            label: `Version ${version}${running ? ` (${formatNumber(running)} ${family === "approval" ? "pending" : "running"})` : ""}`,
          }))}
          onChange={({ target }) => navigate(`/cockpit/definitions/${target.value}`)}
        />
      )}
      <Button variant="default" disabled={!file} onClick={() => file && download(file.name, new Blob([file.text]))}>
        Download
      </Button>
      {mayOperate && <Suspension outline={outline} />}
      {mayOperate && versions && versions.length > 1 && (
        <Button variant="default" component={Link} href={`/cockpit/definitions/${id}/migrate`}>
          Migrate
        </Button>
      )}
    </>
  );
  const elsewhere = versions?.filter(version => version.id !== id && version.incidents) ?? [];
  const state = outline.suspended ? "suspended" : standing;
  return (
    <Page
      title={titleOf(outline)}
      back={{ to: "/cockpit", label: "Definitions" }}
      about={[outline.key, `version ${outline.version}`, outline.tenant, outline.description]
        .filter(Boolean)
        .join(" · ")}
      status={state && <Status value={state} />}
      actions={actions}
    >
      {elsewhere.length > 0 && (
        <Alert color="red" title="Other versions have incidents.">
          {elsewhere.map(({ id, version, incidents }) => (
            <div key={id}>
              <To href={`/cockpit/definitions/${id}?tab=incidents`}>
                {counted(incidents, "incident")} in version {version}
              </To>
            </div>
          ))}
        </Alert>
      )}
      {family === "decision" && <DecisionTrial outline={outline} isLatest={versions?.[0]?.id === id} />}
      {family === "approval" && (
        <Loaded query={counts}>{({ elements }) => <ApprovalRoute outline={outline} counts={elements} />}</Loaded>
      )}
      {family === "process" && (
        <>
          <Loaded query={counts}>{({ elements }) => <Diagram outline={outline} counts={elements} />}</Loaded>
          <Panes
            of={{
              Instances: <Instances definition={id} />,
              Incidents: <Incidents outline={outline} />,
              Jobs: <Jobs outline={outline} />,
              Versions: versions && (
                <Rows label="Versions" items={versions} columns={VERSIONS} keyOf={({ id }) => id} />
              ),
            }}
          />
        </>
      )}
    </Page>
  );
}

const VERSIONS: Column<Version>[] = [
  { title: "Version", cell: ({ id, version }) => <To href={`/cockpit/definitions/${id}`}>Version {version}</To> },
  { title: "File", cell: ({ file }) => file },
  { title: "Running", right: true, cell: ({ running }) => formatNumber(running) },
  { title: "Incidents", right: true, cell: ({ incidents }) => <IncidentCount count={incidents} /> },
];

function Suspension({ outline: { id, suspended } }: { outline: Outline }) {
  const label = suspended ? "Resume" : "Suspend";
  const change = useWrite("post", suspended ? "/definitions/{id}/resume" : "/definitions/{id}/suspend");
  return (
    <Act
      label={label}
      title={`${label} this version`}
      about={suspended ? "New instances of it can start again." : "No new instance of it starts until you resume it."}
      run={({ instances }) => change.mutateAsync({ id, body: { instances: Boolean(instances) } })}
    >
      <Checkbox name="instances" label={`${label} its running instances too`} />
    </Act>
  );
}
