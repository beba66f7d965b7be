users:
  - { id: maker, roles: [{ role: requester }, { role: worker }] }
  - { id: robot, kind: service, roles: [{ role: requester }, { role: worker }] }
  - { id: checker, roles: [{ role: approver }, { role: worker }] }
  - { id: other-checker, roles: [{ role: approver }, { role: worker }] }
  - { id: signer, roles: [{ role: signatory }] }
  - { id: operator, roles: [{ role: operator }] }
  - { id: other-operator, roles: [{ role: operator }] }
