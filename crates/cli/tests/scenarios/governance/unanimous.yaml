code: UNANIMOUS
submitters: role('requester')
document: { type: unanimous, unit: unit, amount: amount, currency: currency }
nodes:
  - { key: BOARD, candidateRule: role('director'), quorum: all }
