code: SCREENING
submitters: role('requester')
document: { type: screening }
nodes:
  - { key: SCREEN, type: service, topic: screen, executors: role('worker') }
  - { key: CHECK, candidateRule: role('checker') }
