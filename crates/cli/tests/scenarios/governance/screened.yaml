code: SCREENED
submitters: role('requester')
document: { type: screened, unit: unit, amount: amount, currency: currency }
nodes:
  - key: CHECK
    type: service
    topic: screening
    executors: role('executor')
    timeout: PT1H
    transitions: [{ event: CLEAR, to: BOTH }, { event: TIMEOUT, to: BY_HAND }]
  - { key: BY_HAND, candidateRule: user('controller') }
  - key: BOTH
    type: parallel
    branches:
      - [{ key: LEAD, candidateRule: user('lead') }, { key: HEAD, candidateRule: user('head') }]
      - [{ key: BUDGET, type: service, topic: budget, executors: role('executor') }]
      - [{ key: CHIEF, guard: document.amount > 500, candidateRule: user('chief') }]
