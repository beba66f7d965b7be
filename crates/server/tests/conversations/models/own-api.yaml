code: TOUR
submitters: role('requester')
document: { type: tour, unit: unit, amount: total, currency: currency, summary: title }
nodes:
  - { key: FIRST, candidateRule: role('checker'), sla: { dueAfter: P1D } }
execution: { executors: role('worker') }
