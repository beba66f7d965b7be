code: REWIRE
submitters: role('requester')
document:
  type: rewired-payment
  approvalRelevant: [total]
  schema:
    type: object
    required: [total]
    properties: { total: { type: number } }
nodes:
  - { key: CHECK, candidateRule: role('approver') }
