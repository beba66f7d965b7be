code: MEMO
submitters: role('requester')
document: { type: memo, unit: unit }
nodes:
  - { key: SIGN, candidateRule: role('signer') }
