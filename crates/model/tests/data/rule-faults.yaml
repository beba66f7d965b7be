# Rules against the schema
code: C
submitters: role('a')
document:
  type: t
  unit: cc
  amount: total
  currency: currency
  schema:
    $defs: { status: { enum: [new, known, null] } }
    properties:
      cc: { type: string }
      total: { type: number }
      currency: { const: EUR }
      category: { type: string, enum: [OPEX, CAPEX] }
      status: { $ref: '#/$defs/status' }
      either: { anyOf: [{ type: string }, { enum: [1, none] }] }
      level: { enum: [1, 2] }
      urgent: { type: [boolean, 'null'] }
      tags: { type: array, items: { enum: [red, green] } }
      vendor: { type: object, properties: { name: { type: string }, rating: { type: integer } } }
      lines: { type: array, items: { properties: { price: { type: number }, cc: { type: string } } } }
      free: {}
rules:
  isLarge: document.total > 'large' #! `isLarge`: `document.total` (a number) cannot be compared with the text 'large'
  over(value, limit): value > limit
  is(category): document.category == category
  price(line): line.price
nodes:
  - { key: A1, candidateRule: user('a') }
  - { key: A2, candidateRule: user('a'), guard: isLarge }
  - { key: A3, candidateRule: user('a'), guard: "over(document.cc, 5)" } #! `document.cc` (text) cannot be compared with the number 5
  - { key: A4, candidateRule: user('a'), guard: document.urgent < true } #! cannot be compared
  - { key: A5, candidateRule: user('a'), guard: document.tags == document.tags } #! (a list) cannot be compared
  - { key: A6, candidateRule: user('a'), guard: requester == 7 } #! cannot be compared
  - { key: A7, candidateRule: user('a'), guard: amountIn('EUR') > '1000' } #! cannot be compared with the text '1000'
  - { key: B1, candidateRule: user('a'), guard: document.cc * 2 > 1 } #! arithmetic needs a number, and gets `document.cc` (text)
  - { key: B2, candidateRule: user('a'), guard: document.total && true } #! logic needs true or false
  - { key: B3, candidateRule: user('a'), guard: "!document.cc" } #! `!` needs true or false
  - { key: B4, candidateRule: user('a'), guard: "document.total ? true : false" } #! `?` needs true or false
  - { key: B5, candidateRule: user('a'), guard: "document.urgent ? true : 5" } #! are mixed
  - { key: B6, candidateRule: user('a'), guard: document.vendor.name } #! must be a condition
  - { key: B7, candidateRule: user('a'), guard: "startsWith(document.total, 'a')" } #! startsWith needs text
  - { key: B8, candidateRule: user('a'), guard: size(document.total) > 1 } #! size needs a list or text
  - { key: C1, candidateRule: user('a'), guard: "sum(document.vendor, v -> 1) > 1" } #! needs a list, and gets `document.vendor` (a record)
  - { key: C2, candidateRule: user('a'), guard: "any(document.lines, l -> l.prize > 1)" } #! did you mean `price`?
  - { key: C3, candidateRule: user('a'), guard: "sum(document.lines, l -> l.cc) > 1" } #! needs a number, and gets `l.cc` (text)
  - { key: C4, candidateRule: user('a'), guard: "all(document.lines, l -> price(l))" } #! needs true or false
  - { key: C5, candidateRule: user('a'), guard: document.lines.price > 1 } #! use a function such as map
  - { key: C6, candidateRule: user('a'), guard: "document.lines[0].qty > 1" } #! does not declare `lines.qty`
  - { key: C7, candidateRule: user('a'), guard: "document.lines.filter(l -> true).any(l -> l.qty > 1)" } #! does not declare
  - { key: D1, candidateRule: user('a'), guard: document.category == 'CAPX' } #! is never the text 'CAPX'; it is one of 'OPEX', 'CAPEX'
  - { key: D2, candidateRule: user('a'), guard: is('capex') } #! is never the text 'capex'
  - { key: D3, candidateRule: user('a'), guard: "contains(['OPEX', 'X'], document.category)" } #! is never the text 'X'
  - { key: D4, candidateRule: user('a'), guard: document.tags.contains('blue') } #! is never the text 'blue'
  - { key: D5, candidateRule: user('a'), guard: "'old' != document.status" } #! is never the text 'old'
  - { key: D6, candidateRule: user('a'), guard: document.currency == 'USD' } #! is never the text 'USD'
  - { key: D7, candidateRule: user('a'), guard: document.level == 3 } #! is never the number 3
  - { key: E1, candidateRule: user(document.total) } #! needs text or candidates, and gets `document.total` (a number)
  - { key: E2, candidateRule: "group(map(document.lines, l -> l.price))" } #! needs text
  - { key: E3, candidateRule: role(manager(requester)) } #! needs text
  - { key: E4, candidateRule: "[role('a'), 'bob']" } #! are mixed
  - { key: E5, candidateRule: "authorizedManager(requester, 5)" } #! needs text
  - { key: E6, candidateRule: "authorizedManager(requester, 'admin')" } #! never approves
  - { key: E7, candidateRule: parameter('approver') } #! gives no candidates
  - { key: E8, candidateRule: user('a'), guard: parameter(5) } #! needs text
  # What depends on the document is accepted.
  - { key: F1, candidateRule: user(document.free), guard: document.free.x + 1 > document.free.y }
  - { key: F2, candidateRule: user('a'), guard: document.either == 'other' && document.either != 1 }
  - { key: F3, candidateRule: user('a'), guard: document.level == 2.0 && document.status != null && document.urgent }
  - { key: F4, candidateRule: user(parameter('approver')), guard: amountIn('EUR') > parameter('threshold') }
  - { key: F5, candidateRule: "document.urgent ? [] : [role('a'), map(document.lines, l -> owner(l.cc))]" }
  - { key: F6, candidateRule: "document.urgent ? role('a') : [manager(manager(requester))]", guard: document.category < 'X' }
  - { key: F7, candidateRule: user('a'), guard: "document[document.cc] > 1" }
---
# Without a schema, a rule is still checked against itself
code: C
submitters: authorizedManager('a', 'b') #! only in a rule for who may decide
document: { type: t }
nodes:
  - { key: A, candidateRule: user(document.anybody) }
  - { key: B, candidateRule: user('a'), guard: document.total + 1 == 'a' } #! cannot be compared
  - { key: C, candidateRule: user('a'), guard: parameter('isStrict') } #! needs `unit` under `document`
---
# Where and when
code: C
submitters: role('a')
units: [NL01] #! `units` needs `unit`
effectiveFrom: 2027-04-01T00:00 #! a time such as
effectiveTo: 2027-02-30 #! a day such as
document: { type: t }
nodes: [{ key: A, candidateRule: user('a') }]
---
# An empty time, and no unit
code: C
submitters: role('a')
units: [] #! lists no unit
effectiveFrom: 2027-04-02
effectiveTo: 2027-04-01 #! must be after
document: { type: t, unit: cc }
nodes: [{ key: A, candidateRule: user('a') }]
---
# Accepted: a single day
code: C
submitters: role('a')
effectiveFrom: 2027-04-01
effectiveTo: 2027-04-01
document: { type: t }
nodes: [{ key: A, candidateRule: user('a') }]
---
# Tables that are not there
code: C
submitters: role('a')
document: { type: t }
rules:
  a: { dmn: limits.dmn } #! deploy it together with this definition
  b: { dmn: limits } #! the name of a DMN file
  c: { file: limits.dmn } #! unknown key `file` #! `dmn` is missing
nodes: [{ key: A, candidateRule: user('a') }]
---
# Whatever chooses an approver, or bounds their authority, must be approval-relevant
code: C
submitters: user(document.clerk)
unattended: { period: day, count: 1, key: document.key } #! depends on `key`
separation:
  - { code: A, exclude: user(document.maintainer) } #! depends on `maintainer`
  - { code: B, approversOf: { type: o, id: document.order } } #! depends on `order`
document:
  type: t
  approvalRelevant: [other]
  unit: cc #! the unit depends on `cc`
  amount: total #! the amount depends on `total`
  currency: ccy #! the currency depends on `ccy`
  commodity: kind #! the commodity depends on `kind`
nodes:
  - { key: A, candidateRule: user('a'), fallback: user(document.deputy) } #! depends on `deputy`
  - { key: B, candidateRule: owner(each), forEach: document.units } #! depends on `units`
  - { key: C, candidateRule: user('a'), sla: { escalate: [{ after: PT1H, to: user(document.boss) }] } } #! depends on `boss`
  - { key: D, type: service, topic: t, executors: user(document.robot) } #! depends on `robot`
  - { key: E, candidateRule: owner(each), forEach: document.other > 1 } #! must give an id or a list of ids
---
# A rejection or a timeout that only a service or a guard keeps from APPROVED
code: C
submitters: role('a')
document: { type: t }
nodes:
  - { key: A, candidateRule: user('a'), transitions: [{ event: REJECT, to: C }] } #! REJECT can lead to APPROVED
  - key: B
    type: service
    topic: t
    executors: user('s')
    timeout: PT1H
    transitions: [{ event: TIMEOUT, to: D }] #! TIMEOUT can lead to APPROVED
  - { key: C, type: service, topic: t, executors: user('s') }
  - { key: D, type: parallel, branches: [[{ key: E, guard: document.x, candidateRule: user('a') }]] }
