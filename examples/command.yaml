# For: paraf exec --definition COMMAND -- PROGRAM ARGUMENT...
code: COMMAND
name: Shell command
submitters: role('requester')
expiresAfter: P1D

# With no `approvalRelevant`, an approval is bound to every field.
document:
  type: command
  summary: program
  schema:
    type: object
    required: [command, program, programSha256, files, directory, host]
    properties:
      command: { type: array, items: { type: string } }
      program: { type: string }
      programSha256: { type: string }
      files: { type: object, additionalProperties: { type: string } }
      directory: { type: string }
      host: { type: string }

nodes:
  - key: SUPERVISOR
    name: Supervisor's approval
    candidateRule: manager(requester)

execution:
  description: Runs the command once, on the host and in the directory that it names.
  executors: user(requester)
  validFor: PT1H
  lease: PT5M
