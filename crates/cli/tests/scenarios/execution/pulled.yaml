code: PULLED
submitters: role('requester')
document: { type: pulled, unit: unit, approvalRelevant: [total, unit] }
nodes: [{ key: CHECK, type: approval, candidateRule: role('checker') }]
execution: { executors: role('executor'), validFor: PT1H }
