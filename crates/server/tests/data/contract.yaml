code: CONTRACT
submitters: role('requester')
unattended: allow

document:
  type: contract
  unit: costCenter
  amount: total
  currency: currency
  priority: priority
  summary: title
  sensitive:
    - passport
    - { path: people.salary, steps: [FINANCE], roles: [legal] }
    - { path: bank, steps: [CHECK] }

nodes:
  - key: CHECK
    type: service
    guard: document.checked
    topic: bank-check
    executors: role('executor')
  - key: SUPERVISOR
    guard: document.total >= 5
    candidateRule: manager(requester)
    sla:
      dueAfter: PT1H
      escalate: [{ after: PT2H, to: user('head') }]
  - key: FINANCE
    guard: document.total >= 5
    candidateRule: role('finance')
    separation:
      - { code: HOLDER, exclude: "document.passport.length > 5 ? user('legal') : user('head')" }
