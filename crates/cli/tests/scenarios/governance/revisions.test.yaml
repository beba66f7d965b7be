org: org.yaml
deploy: [order.yaml]
zone: Europe/Amsterdam
start: 2027-03-01T09:00:00
defaults:
  definition: ORDER
  id: D-1
  document: { unit: SALES, amount: 100, currency: EUR }

scenarios:
  - name: decisions carry over with the clock, the claim and the expiry
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - { as: finance-1, claim: FINANCE }
      - wait: PT4H
      - { as: clerk, submit: { revision: 2, document: { note: reworded } } }
      - expect: { open: { FINANCE: [finance-1] }, decided: { LEAD: [lead] }, events: { request.carried_over: 1 } }
      - { as: lead, approve: FINANCE, refused: ALREADY_DECIDED }
      - at: 2027-03-01T17:00:00
      - expect: { events: { task.escalated: 1 } }
      - at: 2027-03-31T09:00:00
      - expect: { state: expired }

  - name: an approval carries over, and lasts no longer for it
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - { as: finance-1, approve: FINANCE }
      - wait: P9D
      - { as: clerk, submit: { revision: 2, document: { note: reworded } } }
      - expect: { state: approved }
      - expect: { revision: 1, state: superseded }
      - wait: P1D
      - expect: { state: expired }

  - name: nothing carries over to another route
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - deploy: [order-v2.yaml]
      - { as: clerk, submit: { revision: 2 } }
      - expect: { open: { CHIEF: [chief] }, decided: {} }

  - name: after any other ending the same content starts again
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - { as: finance-1, reject: FINANCE, reason: no budget }
      - { as: clerk, submit: { revision: 2 } }
      - expect: { open: { LEAD: [lead] } }

  - name: attachments are part of what is approved, and their names are not
    steps:
      - { as: clerk, submit: { attachments: { quote.txt: ten chairs } } }
      - { as: clerk, submit: { attachments: { quote.txt: six chairs } }, refused: REVISION_CONFLICT }
      - { as: lead, approve: LEAD }
      - { as: clerk, submit: { revision: 2, attachments: { offer.txt: ten chairs } } }
      - expect: { decided: { LEAD: [lead] } }
      - { as: clerk, submit: { revision: 3, attachments: { offer.txt: six chairs } } }
      - expect: { decided: {}, open: { LEAD: [lead] } }
