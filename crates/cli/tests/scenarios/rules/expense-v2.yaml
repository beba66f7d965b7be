code: EXPENSE
submitters: role('requester')
document: { type: expense, unit: unit, amount: amount, currency: currency }
nodes:
  - { key: DEPUTY, candidateRule: group('deputies') }
