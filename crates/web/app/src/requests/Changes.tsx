import { Text, VisuallyHidden } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { Loaded } from "../ui/Loaded";
import { Value } from "./Document";
import type { Dossier } from "./dossier";
import classes from "./request.module.css";
import { placeAt } from "./schema";

interface DifferencesProps {
  dossier: Dossier;
  fields: Schemas["ChangedField"][];
  /** What the two sides are called. */
  sides: [string, string];
}

export function Differences({ dossier, fields, sides: [was, is] }: DifferencesProps) {
  return (
    <table className={classes.differences}>
      <thead>
        <tr>
          <th>
            <VisuallyHidden>Field</VisuallyHidden>
          </th>
          <th>{was}</th>
          <th>{is}</th>
        </tr>
      </thead>
      <tbody>
        {fields.map(({ path, before, after }) => {
          const place = placeAt(dossier.outline.schema, path);
          return (
            <tr key={path}>
              <th scope="row">{place.label}</th>
              <td>
                <Value value={before} place={place} />
              </td>
              <td>
                <Value value={after} place={place} />
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

/** How the request `of` differs from an earlier revision: by default, from the one before it. */
export function Changes({ dossier, of, since }: { dossier: Dossier; of: string; since?: number }) {
  const changes = useGet("/requests/{id}/changes", { id: of, query: { since } }, { live: false });
  const names = (files: Schemas["FileLabel"][]) => files.map(file => file.name).join(", ");
  return (
    <Loaded query={changes}>
      {({ since, revision, fields, sameFingerprint, attachmentsAdded, attachmentsRemoved }) => (
        <>
          {fields.length > 0 && (
            <Differences dossier={dossier} fields={fields} sides={[`Revision ${since}`, `Revision ${revision}`]} />
          )}
          {attachmentsAdded.length > 0 && <Text size="sm">Files added: {names(attachmentsAdded)}</Text>}
          {attachmentsRemoved.length > 0 && <Text size="sm">Files removed: {names(attachmentsRemoved)}</Text>}
          {sameFingerprint && <Text size="sm">Nothing that matters for approval has changed.</Text>}
        </>
      )}
    </Loaded>
  );
}
