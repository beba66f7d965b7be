rates:
  - { from: USD, to: EUR, rate: 0.5, since: 2027-01-01 }
units:
  - { id: HQ, parameters: { threshold: 1000 } }
  - { id: LAB, parent: HQ }
  - { id: SHOP, parent: HQ, parameters: { threshold: 10 } }
  - { id: ABROAD }
users:
  - { id: buyer, manager: lead, roles: [{ role: requester }, { role: budget }] }
  - { id: lead, manager: head, roles: [{ role: budget, scope: LAB, limit: 100 EUR }] }
  - { id: head, manager: chief, roles: [{ role: budget, scope: HQ, limit: 5000 EUR, commodity: tools }] }
  - { id: chief, roles: [{ role: budget, limit: 50000 EUR }] }
  - { id: board }
  - { id: deputy }
