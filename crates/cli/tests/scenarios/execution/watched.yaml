code: WATCHED
submitters: role('requester')
document: { type: watched, unit: unit, approvalRelevant: [total, unit] }
nodes: [{ key: CHECK, type: approval, candidateRule: role('checker') }]
businessSystem: { source: erp, guard: erp }
execution: { executors: role('executor'), status: bank-status, validFor: PT1H }
