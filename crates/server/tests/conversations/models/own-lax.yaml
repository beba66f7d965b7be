code: STEPS
submitters: role('requester')
document: { type: steps }
unattended: allow
nodes: [{ key: FIRST, guard: document.n > 100, candidateRule: role('checker') }]
