org: org.yaml
deploy: [purchase-order.yaml, purchase.bpmn]
start: 2027-03-01T09:00:00Z

scenarios:
  - name: the order is sent once all have approved what it is now
    steps:
      - org: { users: [{ id: buyer, roles: [{ role: requester }, { role: worker }] }] }
      - as: buyer
        start: purchase
        businessKey: PO-1
        variables: { total: 2500, currency: EUR, vendor: V-100, costCenter: CC-100 }
      - { as: supervisor, approve: SUPERVISOR }
      - { as: buyer, set: { total: 12000 } }
      - expect: { revision: 1, state: superseded }
      - { as: supervisor, approve: SUPERVISOR }
      - { as: budget-owner, approve: BUDGET }
      - expect: { active: [approve], variables: { approvalOutcome: pending } }
      - { as: finance, approve: FINANCE }
      - expect: { topics: [send-order], variables: { approvalOutcome: approved } }

  - name: a rejected order is dropped
    steps:
      - org: { users: [{ id: buyer, roles: [{ role: requester }, { role: worker }] }] }
      - as: buyer
        start: purchase
        businessKey: PO-1
        variables: { total: 2500, currency: EUR, vendor: V-100, costCenter: CC-100 }
      - { as: supervisor, reject: SUPERVISOR, reason: not needed }
      - expect: { ended: dropped, variables: { approvalOutcome: rejected } }
