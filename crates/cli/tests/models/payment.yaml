code: PAYMENT
submitters: role('requester')
document: { type: payment }
nodes: [{ key: CHECK, candidateRule: role('checker') }]
execution: { executors: user('admin') }
