code: MAJORITY
submitters: role('requester')
document: { type: majority, unit: unit, amount: amount, currency: currency }
nodes:
  - { key: BOARD, candidateRule: role('director'), quorum: { share: 50%, reject: when-unreachable } }
