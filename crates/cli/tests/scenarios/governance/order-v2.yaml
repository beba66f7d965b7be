code: ORDER
submitters: role('requester')
document: { type: order, unit: unit, amount: amount, currency: currency }
nodes:
  - { key: CHIEF, candidateRule: user('chief') }
