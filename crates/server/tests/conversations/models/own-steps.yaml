code: STEPS
submitters: role('requester')
document: { type: steps }
nodes:
  - { key: FIRST, candidateRule: role('checker'), sla: { dueAfter: P1D, escalate: [{ after: P2D, to: role('lead') }] } }
  - { key: SECOND, candidateRule: role('checker') }
execution: { executors: role('worker') }
