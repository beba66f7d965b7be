name: Nothing else #! `code` is missing #! `submitters` is missing #! `document` is missing #! `nodes` is missing
---
- a list #! expected a mapping of keys to values, found a list
---
# Keys and their shapes
code: 2027 #! expected text in quotes
name: "Order\0" #! text with no control characters
submiters: role('a') #! unknown key `submiters`; did you mean `submitters`?
submitters: #! expected a rule, found nothing
unattended: yes #! unknown value `yes`; expected one of allow, deny
document: { unit: cc } #! `type` is missing
nodes: [] #! expected at least one approval step
---
# The business system
code: C
submitters: role('a')
document: { type: t }
nodes: [{ key: A, candidateRule: user('a') }]
businessSystem:
  source: https://erp.example/orders #! and no URL
  gaurd: erp #! unknown key `gaurd`; did you mean `guard`?
---
code: C
submitters: role('a')
document: { type: t }
nodes: [{ key: A, candidateRule: user('a') }]
businessSystem: {} #! names no target
---
# Steps
code: C
submitters: role('admin')
document: { type: t }
nodes:
  - { candidateRule: user('a') } #! `key` is missing
  - { key: A, candidates: user('a') } #! A: unknown key `candidates`; did you mean `candidateRule`? #! A: `candidateRule` is missing
  - { key: A, candidateRule: user('a') } #! already that of an earlier step
  - { key: APPROVED, candidateRule: user('a') } #! is reserved
  - { key: B, type: aproval } #! B: unknown node type `aproval`; did you mean `approval`?
  - key: FINANCE
    candidateRule: user('a')
    transitions:
      - { event: APPROVE, to: APROVED } #! FINANCE: unknown target `APROVED`; did you mean `APPROVED`?
      - { event: approve, to: A } #! unknown event `approve`; did you mean `APPROVE`?
      - { event: REJECT, to: REJECTED }
      - { event: REJECT, to: A } #! REJECT has two transitions
      - { event: REQUEST_CHANGE } #! `to` is missing
---
# Rules
code: C
submitters: requester #! `submitters` gives no candidates
document:
  type: t
  approvalRelevant: [total, urgent, vendor.id, lines.price]
  schema:
    properties:
      total: { type: number }
      urgent: { type: boolean }
      note: { type: string }
      vendor: { properties: { id: {}, country: {} } }
      lines: { type: array }
rules:
  broken: 1 + #! `broken`:
  isForeign: document.vendor.country != 'ID'
  staff(name): role(name)
nodes:
  - { key: A, candidateRule: rol('a') } #! A: `candidateRule`: unknown function
  - { key: B, candidateRule: "'finance'" } #! gives no candidates
  - { key: C, candidateRule: "[]" } #! gives no candidates
  - { key: D, candidateRule: staff('admin') } #! the built-in role `admin` never approves
  - { key: E, candidateRule: user('a'), fallback: role('operator') } #! the built-in role `operator`
  - { key: F, candidateRule: user('a'), guard: document.total + 1 } #! must be a condition
  - { key: G, candidateRule: user('a'), guard: document.total } #! must be a condition
  - { key: H, candidateRule: user('a'), guard: document.urgent }
  - { key: I, candidateRule: user('a'), guard: document.totl > 1 } #! unknown field `totl`; did you mean `total`?
  - { key: J, candidateRule: user('a'), guard: document.total.net > 1 } #! (a number) has no such part
  - { key: K, candidateRule: user('a'), guard: amountIn('EUR') > 1 } #! amountIn needs `amount` and `currency`
  - { key: L, candidateRule: user('a'), guard: isForeign } #! depends on `vendor.country`
  - { key: M, candidateRule: user(document.note) } #! depends on `note`
  - { key: N, candidateRule: user(document.vendor.id) }
  - { key: O, candidateRule: user('a'), guard: "any(document.lines, l -> l.qty > 1)" } #! depends on `lines`
---
# The document's fields
code: C
submitters: role('a')
document:
  type: t
  unit: cc #! the unit depends on `cc`
  amount: total #! `amount` and `currency` go together #! must give `total` the type number
  approvalRelevant:
    - total
    - lines.prize #! did you mean `price`?
    - lines[*].price #! field names joined by dots
  schema:
    properties: { cc: {}, total: { type: string }, lines: { type: array, items: { properties: { price: {} } } } }
nodes: [{ key: A, candidateRule: user('a') }]
---
# A schema that would check less than it seems to
code: C
submitters: role('a')
document:
  type: t
  approvalRelevant: [] #! lists no field
  schema:
    requried: [a] #! did you mean `required`?
    x-owner: purchasing
    properties:
      a: { $ref: other.json } #! must point into this schema
      b: { maximum: 1e999999999 } #! a number of up to 28 digits
      c: { anyOf: [{ minimun: 1 }] } #! did you mean `minimum`?
nodes: [{ key: A, candidateRule: user('a') }]
---
# An invalid schema
code: C
submitters: role('a')
document:
  type: t
  schema:
    properties:
      a: { type: money } #! the schema is not valid
nodes: [{ key: A, candidateRule: user('a') }]
---
# A schema of no document
code: C
submitters: role('a')
document: { type: t, schema: { type: array } } #! must have `type: object`
nodes: [{ key: A, candidateRule: user('a') }]
start: APPROVED #! expected the key of a step
---
# Routes that strand a request
code: C
submitters: role('a')
document: { type: t }
start: B
nodes:
  - { key: A, candidateRule: user('a') } #! A: no route reaches this step
  - { key: B, candidateRule: user('a') }
  - key: C #! C: no route leads from this step
    candidateRule: user('a')
    transitions:
      - { event: APPROVE, to: C } #! round in a circle
      - { event: REJECT, to: C }
      - { event: REQUEST_CHANGE, to: C }
---
# A circle of approvals that a rejection could leave
code: C
submitters: role('a')
document: { type: t }
nodes:
  - { key: A, candidateRule: user('a') }
  - { key: B, candidateRule: user('a'), transitions: [{ event: APPROVE, to: A }] } #! B: APPROVE leads round in a circle
---
# Verdicts that lead to their opposite
code: C
submitters: role('a')
unattended: allow
document: { type: t }
nodes:
  - key: A
    candidateRule: user('a')
    transitions:
      - { event: REJECT, to: APPROVED } #! REJECT can lead to APPROVED
      - { event: REQUEST_CHANGE, to: C } #! REQUEST_CHANGE can lead to APPROVED
  - { key: B, candidateRule: user('a'), transitions: [{ event: APPROVE, to: REJECTED }] } #! cannot turn a request down
  - { key: C, candidateRule: user('a'), guard: document.total > 1 }
---
# Accepted: an appeal, and a change request that goes back a step
code: C
submitters: role('a')
document: { type: t }
nodes:
  - { key: A, candidateRule: user('a') }
  - key: B
    candidateRule: user('b')
    transitions: [{ event: APPROVE, to: APPROVED }, { event: REJECT, to: APPEAL }, { event: REQUEST_CHANGE, to: A }]
  - { key: APPEAL, candidateRule: user('c') }
---
# Approval by nobody, past a step that only a rejection reaches
code: C
submitters: role('a')
document: { type: t }
nodes:
  - key: A #! no human decision
    guard: document.total > 50
    candidateRule: user('a')
    transitions: [{ event: APPROVE, to: APPROVED }, { event: REJECT, to: B }]
  - { key: B, candidateRule: user('b') }
---
# Accepted: approval by nobody, on purpose
code: C
submitters: role('a')
unattended: allow
document: { type: t }
nodes: [{ key: A, guard: document.total > 50, candidateRule: user('a') }]
---
# Quorums, deadlines and execution
code: C
submitters: role('a')
document: { type: t }
nodes:
  - { key: A, candidateRule: role('a'), quorum: {} } #! exactly one of
  - { key: B, candidateRule: role('a'), quorum: { count: 0 } } #! 1 or more
  - { key: C, candidateRule: role('a'), quorum: { share: 0% } } #! a share above 0%
  - { key: D, candidateRule: role('a'), quorum: { share: 70 } } #! up to 100%
  - { key: E, candidateRule: role('a'), quorum: { share: 50%, weights: { a: 0 } } } #! a number above 0
  - { key: F, candidateRule: role('a'), quorum: { count: 2, weights: { a: 1 } } } #! only toward a `share`
  - { key: G, candidateRule: "[user('a'), user('b')]", quorum: { count: 3 } } #! cannot be met
  - { key: H, candidateRule: role('a'), quorum: { all: false } } #! expected true
  - { key: I, candidateRule: role('a'), sla: { dueAfter: 8 hours } } #! an ISO 8601 duration
  - { key: J, candidateRule: role('a'), sla: { dueAfter: PT8H }, dueInHours: 8 } #! both set the due time
  - { key: K, candidateRule: role('a'), sla: { escalate: [{ to: role('auditor') }] } } #! `after` is missing #! never approves
execution:
  validFor: P0D #! above zero
  amendable: maybe #! expected true or false
  executor: role('a') #! did you mean `executors`?
---
# Workers or a target
code: C
submitters: role('a')
document: { type: t }
nodes: [{ key: A, candidateRule: role('a') }]
execution: { executors: role('a'), target: erp } #! not both
---
# A question must not reach the target that acts
code: C
submitters: role('a')
document: { type: t }
nodes: [{ key: A, candidateRule: role('a') }]
businessSystem: { guard: erp }
execution: { target: erp } #! a target of its own
---
# Nobody to ask about
code: C
submitters: role('a')
document: { type: t }
nodes: [{ key: A, candidateRule: role('a') }]
execution: { status: erp } #! needs `executors` or `target`
---
# Parallel and service steps
code: C
submitters: user('b')
document: { type: t }
nodes:
  - { key: A, type: service, topic: t } #! `executors` is missing
  - { key: B, type: parallel, branches: [] } #! at least one branch
  - { key: C, type: parallel, branches: [[]] } #! at least one step
  - { key: D, type: parallel, branches: [[{ key: E, type: parallel }]] } #! cannot hold a parallel step
  - { key: F, type: parallel, branches: [[{ key: A, candidateRule: user('a') }]] } #! already that of an earlier step
  - { key: G, type: parallel, branches: [[{ key: H, candidateRule: user('a'), transitions: [] }]] } #! has no `transitions`
  - { key: I, candidateRule: user('a'), transitions: [{ event: REJECT, to: H }] } #! lies in a branch
  - { key: J, type: service, topic: t, executors: user('a'), transitions: [{ event: TIMEOUT, to: I }] } #! needs a `timeout`
---
# A service is no human, and silence is no approval
code: C
submitters: user('b')
document: { type: t }
nodes:
  - key: A #! with no human decision
    type: parallel
    branches: [[{ key: B, type: service, topic: t, executors: user('a') }], [{ key: C, guard: 'true', candidateRule: user('a') }]]
  - key: D
    type: service
    topic: t
    executors: user('a')
    timeout: PT1H
    transitions: [{ event: TIMEOUT, to: APPROVED }] #! TIMEOUT can lead to APPROVED
---
# Seats, separation, deadlines and caps
code: C
submitters: user('b')
document: { type: t }
expiresAfter: P11Y #! up to ten years
unattended: { period: day, sum: 5 EUR } #! `sum` needs `amount`
separation:
  - { code: X } #! exactly one of
nodes:
  - { key: A, candidateRule: owner(each) } #! only for the candidates of a step with `forEach`
  - { key: B, candidateRule: owner(each), forEach: document.units, quorum: all } #! cannot be combined with a quorum
  - { key: C, candidateRule: user('a'), sla: { dueAfter: P1M } } #! working time in days
  - { key: D, candidateRule: user('a'), sla: { byPriority: { urgent: { dueAfter: PT1H } } } } #! needs `priority`
  - { key: E, candidateRule: user('a'), sla: { escalate: [{ after: PT2H, to: user('c') }, { after: PT1H, to: user('d') }] } } #! must come later
  - { key: F, candidateRule: user('a'), quorum: { share: 60%, weights: { a: 1, b: 1 } } } #! cannot be met
---
# Quorums of more people than the rules can give
code: C
submitters: user('b')
document:
  type: t
  schema: { type: object, properties: { unit: { type: string }, units: { type: array }, open: {} } }
rules:
  boss(person): manager(person)
nodes:
  - { key: A, candidateRule: manager(requester), quorum: { count: 2 } } #! at most 1
  - { key: B, candidateRule: owner(document.unit), quorum: { count: 2 } } #! at most 1
  - { key: C, candidateRule: boss(boss(requester)), fallback: user('a'), quorum: { count: 2 } } #! at most 1
  - { key: D, candidateRule: "authorizedManager(requester, 'a')", quorum: { count: 2 } } #! at most 1
  - { key: E, candidateRule: "manager(['a', 'b'])", quorum: { count: 3 } } #! at most 2
  - { key: F, candidateRule: "map(['a', 'b'], id -> owner(id))", quorum: { count: 3 } } #! at most 2
  - { key: G, candidateRule: boss(requester), sla: { escalate: [{ after: PT1H, to: user('a') }] }, quorum: { count: 3 } } #! at most 2
  - { key: H, candidateRule: "[user('a'), user('a')]", quorum: { count: 2 } } #! at most 1
  - { key: I, candidateRule: "manager(['a', 'b'])", quorum: { count: 2 } }
  - { key: J, candidateRule: owner(document.units), quorum: { count: 9 } }
  - { key: K, candidateRule: owner(document.open), quorum: { count: 9 } }
  - { key: L, candidateRule: user('a'), fallback: role('a'), quorum: { count: 2 } }
  - { key: M, candidateRule: user('a'), sla: { escalate: [{ after: PT1H, to: user('b') }] }, quorum: { count: 2 } }
  - { key: N, candidateRule: user('a'), fallback: user('b'), quorum: { share: 60%, weights: { a: 1, b: 2 } } }
---
# A cap with nobody to go to
code: C
submitters: user('b')
document: { type: t }
unattended: { period: day, count: 5 }
nodes:
  - { key: A, type: service, topic: t, executors: user('a') } #! needs somebody to go to
