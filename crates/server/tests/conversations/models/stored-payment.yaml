code: PAYMENT
submitters: role('requester')
document:
  { type: payment, amount: total, currency: currency, approvalRelevant: [total, currency] }
nodes:
  - { key: CHECK, candidateRule: user('head'), sla: { remindAfter: P1D } }
  - { key: BOARD, guard: document.total > 1000, candidateRule: role('director'), quorum: { count: 2 } }
execution: { executors: role('executor'), validFor: P30D, lease: PT5M }
