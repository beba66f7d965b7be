code: PAYMENT
submitters: role('requester')
document: { type: payment, unit: unit, amount: amount, currency: currency }
nodes:
  - { key: SIGN, candidateRule: role('signer') }
