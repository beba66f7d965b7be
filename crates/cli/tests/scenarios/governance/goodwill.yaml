code: GOODWILL
submitters: role('requester')
document: { type: goodwill, unit: unit, amount: amount, currency: currency }
unattended: { key: document.customer, period: day, count: 2, sum: 100 EUR }
nodes:
  - { key: REVIEW, guard: amountIn('EUR') > 80, candidateRule: role('finance') }
