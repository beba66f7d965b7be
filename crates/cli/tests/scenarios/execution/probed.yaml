code: PROBED
submitters: role('requester')
document: { type: probed, unit: unit, approvalRelevant: [total, unit] }
nodes: [{ key: CHECK, type: approval, guard: document.total > 100, candidateRule: role('checker') }]
businessSystem: { source: erp, guard: erp }
execution: { target: bank, status: bank-status, validFor: PT1H }
unattended: allow
