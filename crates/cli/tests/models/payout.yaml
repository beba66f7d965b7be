code: PAYOUT
submitters: role('requester')
document:
  type: payout
  unit: costCenter
nodes:
  - { key: CHECK, candidateRule: role('checker') }
execution:
  executors: role('executor')
