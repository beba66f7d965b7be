code: ASKED
submitters: role('requester')
businessSystem: { source: erp, guard: erp }
document: { type: refund }
nodes:
  - { key: CHECK, candidateRule: role('approver') }
