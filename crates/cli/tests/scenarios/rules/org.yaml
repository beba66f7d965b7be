rates:
  - { from: USD, to: EUR, rate: 0.8, since: 2027-01-01 }

units:
  - { id: NORTH }
  - { id: SOUTH }
  - { id: N-1, parent: NORTH, owner: owner }
  - { id: N-2, parent: NORTH, owner: lead }
  - { id: N-3, parent: NORTH }

users:
  - { id: clerk, manager: lead, roles: [{ role: requester }] }
  - { id: other-clerk, manager: lead, roles: [{ role: requester }] }
  - { id: lead }
  - { id: owner }
  - { id: deputy, groups: [deputies] }
  - { id: euro-signer, roles: [{ role: signer, scope: NORTH, limit: 1000.00 EUR }] }
  - { id: dollar-signer, roles: [{ role: signer, scope: NORTH, limit: 2000 USD }] }
  - { id: south-signer, roles: [{ role: signer, scope: SOUTH, limit: 5000 EUR }] }
  - { id: board-1, roles: [{ role: board }] }
  - { id: board-2, roles: [{ role: board }] }
  - { id: robot, kind: service, manager: lead, roles: [{ role: requester }, { role: signer }] }
  - { id: operator, roles: [{ role: operator }] }
  - { id: south-operator, roles: [{ role: operator, scope: SOUTH }] }
  - { id: auditor, roles: [{ role: auditor }] }
