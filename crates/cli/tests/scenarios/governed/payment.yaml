code: PAYMENT
submitters: role('requester')
expiresAfter: P10D
unattended: allow
document:
  type: payment
  approvalRelevant: [total]
  schema:
    type: object
    required: [total]
    properties: { total: { type: number } }
nodes:
  - { key: CHECK, guard: document.total > 1, candidateRule: role('approver') }
  - { key: SIGN, guard: document.total > 10000000000000000, candidateRule: role('signatory') }
