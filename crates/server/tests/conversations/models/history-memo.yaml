code: HISTORY_MEMO
submitters: role('requester')
document:
  type: memo
  schema: { type: object, properties: { subject: { type: string } } }
nodes:
  - { key: CHECK, type: approval, candidateRule: role('approver') }
