code: DONATION
submitters: role('requester')
document: { type: donation, unit: unit, amount: amount, currency: currency }
nodes:
  - { key: BOARD, candidateRule: role('board'), quorum: { count: 2 } }
