code: EXPENSE
submitters: role('requester')
document:
  type: expense
nodes:
  - { key: FIRST, candidateRule: role('checker') }
  - { key: SECOND, candidateRule: role('checker') }
