code: ORDER
submitters: role('requester')
document: { type: order, unit: unit }
nodes: [{ key: CHECK, type: approval, candidateRule: role('checker') }]
