$schema: http://localhost:8080/api/v1/definition.schema.json
code: INVOICE
name: Invoice
description: Uses every key of the format
units: [NL01]
effectiveFrom: 2027-01-01
effectiveTo: 2030-01-01T00:00:00+01:00
submitters: role('requester')
delegation: approved
substitution: allow
expiresAfter: P30D
businessSystem: { source: erp-invoices, guard: erp-guard }
unattended: { key: document.vendor, period: month, count: 5, sum: 500.00 EUR }
document:
  type: invoice
  unit: costCenter
  amount: total
  currency: currency
  commodity: category
  priority: priority
  summary: title
  sensitive: [contact, { path: iban, steps: [MATCH], roles: [treasury] }]
  approvalRelevant: [costCenter, total, currency, category, vendor, order, lines]
  schema: { type: object }
rules:
  isLarge: amountIn('EUR') > parameter('threshold')
  approver(amount, category): { dmn: approvers.dmn, decision: approver, output: role }
separation:
  - { code: VENDOR, message: is the vendor, exclude: user(document.vendor) }
  - { code: ORDER_APPROVER, approversOf: { type: order, id: document.order } }
start: MATCH
nodes:
  - key: MATCH
    type: service
    name: Match
    description: Against the order
    guard: isLarge
    topic: match
    executors: role('executor')
    timeout: PT1H
    transitions: [{ event: OK, to: REVIEW }]
  - key: REVIEW
    type: parallel
    name: Review
    description: By line and by amount
    guard: isLarge
    transitions: [{ event: APPROVE, to: BOARD }]
    branches:
      - - key: LINES
          forEach: map(document.lines, line -> line.costCenter)
          candidateRule: owner(each)
          fallback: authorizedManager(requester, 'budget')
          dueInHours: 8
          separation: [{ code: ORDER_MAKER, makersOf: { type: order, id: document.order } }]
      - - key: FINANCE
          type: approval
          name: Finance
          description: By amount
          candidateRule: role(approver(amountIn('EUR'), document.category))
          assignment: direct
          workloadLimit: 10
          sla:
            remindAfter: PT4H
            dueAfter: P1D
            escalate: [{ after: P2D, to: role('cfo') }]
            byPriority:
              low: { dueAfter: P3D }
              normal: { remindAfter: PT2H }
              high: { dueAfter: PT6H }
              urgent: { dueAfter: PT5H, escalate: [{ after: PT6H, to: role('cfo') }] }
  - key: BOARD
    guard: isLarge
    candidateRule: role('director')
    quorum: { share: 50%, weights: { a: 2, b: 1 }, reject: when-unreachable }
    transitions: [{ event: REJECT, to: APPEAL }]
  - { key: AUDIT, guard: isLarge, candidateRule: role('a'), quorum: { count: 2 }, transitions: [{ event: APPROVE, to: APPROVED }] }
  - { key: APPEAL, candidateRule: role('director'), quorum: { all: true } }
execution: { description: Orders it., target: orders, status: order-status, validFor: P30D, lease: PT5M, amendable: true }
