code: TASKS_LEAVE
name: Leave
submitters: role('requester')
document:
  type: leave
  approvalRelevant: [days]
  schema: { type: object, properties: { days: { type: number } } }
nodes:
  - { key: SUPERVISOR, candidateRule: manager(requester) }
