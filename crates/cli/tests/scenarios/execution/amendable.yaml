code: AMENDABLE
submitters: role('requester')
document: { type: amendable, unit: unit, approvalRelevant: [total, unit] }
nodes: [{ key: CHECK, type: approval, candidateRule: role('checker') }]
execution: { executors: role('executor'), amendable: true }
