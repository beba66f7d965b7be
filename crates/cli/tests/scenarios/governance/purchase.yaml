code: PURCHASE
submitters: role('requester')
document: { type: purchase, unit: unit, amount: amount, currency: currency, commodity: commodity }
delegation: forbid
nodes:
  - { key: BUYING, candidateRule: role('buying'), assignment: direct, workloadLimit: 2 }
