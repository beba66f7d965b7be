code: NAMED
submitters: role('requester')
document:
  type: named
  unit: unit
  approvalRelevant: [total, unit, robot]
  schema:
    type: object
    properties:
      total: { type: number, exclusiveMinimum: 0 }
      unit: { type: string }
      robot: { type: string }
      note: { type: string }
nodes: [{ key: CHECK, type: approval, candidateRule: role('checker') }]
execution: { executors: user(document.robot) }
