code: PUSHED
submitters: role('requester')
document: { type: pushed, unit: unit, approvalRelevant: [total, unit] }
nodes: [{ key: CHECK, type: approval, candidateRule: role('checker') }]
execution: { target: bank, validFor: PT1H }
