code: TRAVEL
submitters: role('requester')
document: { type: travel, unit: unit, amount: amount, currency: currency }
nodes:
  - { key: LEAD, candidateRule: manager(requester), fallback: group('deputies') }
  - { key: OWNER, candidateRule: owner(document.unit) }
  - key: SIGN
    candidateRule: role('signer')
    transitions: [{ event: REJECT, to: OWNER }]
