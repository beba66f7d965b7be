code: BY_HAND
submitters: role('requester')
document: { type: by_hand, unit: unit }
nodes: [{ key: CHECK, type: approval, candidateRule: role('checker') }]
businessSystem: { source: erp }
