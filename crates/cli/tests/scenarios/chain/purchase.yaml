code: PURCHASE
submitters: role('requester')
document: { type: purchase, unit: unit, amount: total, currency: currency, commodity: kind }
nodes:
  - key: FIRST
    candidateRule: authorizedManager(requester, 'budget')
    fallback: user('board')
  - key: SECOND
    guard: amountIn('EUR') > parameter('threshold')
    candidateRule: authorizedManager(requester, 'budget')
