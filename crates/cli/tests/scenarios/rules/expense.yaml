code: EXPENSE
submitters: role('requester')
document: { type: expense, unit: unit, amount: amount, currency: currency }
nodes:
  - { key: LEAD, candidateRule: manager(requester) }
  - { key: OWNER, candidateRule: owner(document.unit) }
