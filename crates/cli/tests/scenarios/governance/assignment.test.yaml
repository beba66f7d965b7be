org: org.yaml
deploy: [order.yaml, purchase.yaml, invoice.yaml, split.yaml]
zone: Europe/Amsterdam
start: 2027-03-01T09:00:00
defaults:
  definition: PURCHASE
  id: D-1
  document: { unit: SALES, amount: 100, currency: EUR, commodity: IT, maintainer: head, order: O-1 }

scenarios:
  - name: a grant can be for one commodity
    steps:
      - { as: clerk, submit: { document: { commodity: Steel } } }
      - { as: it-buyer, approve: BUYING, refused: OUT_OF_SCOPE }
      - { as: clerk, submit: { id: D-2, document: { unit: ABROAD } } }
      - expect: { open: { BUYING: [it-buyer] } }

  - name: a task goes directly to whoever holds the fewest, and waits when all are at their limit
    steps:
      - { as: clerk, submit: { id: D-1 } }
      - expect: { open: { BUYING: [any-buyer] } }
      - { as: clerk, submit: { id: D-2 } }
      - expect: { open: { BUYING: [it-buyer] } }
      - { as: clerk, submit: { id: D-3 } }
      - { as: clerk, submit: { id: D-4 } }
      - { as: clerk, submit: { id: D-5 } }
      - expect: { open: { BUYING: [] }, blocked: null }
      - { as: it-buyer, claim: BUYING, refused: WORKLOAD_LIMIT }
      - { as: clerk, submit: { id: D-2 } }
      - { as: it-buyer, approve: BUYING }
      - { as: clerk, submit: { id: D-5 } }
      - expect: { open: { BUYING: [it-buyer] } }

  - name: the vendor's maintainer is kept out
    steps:
      - { as: clerk, submit: { definition: INVOICE, document: { maintainer: finance-1 } } }
      - { as: finance-1, approve: PAY, refused: VENDOR_MAINTAINER }
      - { as: operator-1, reassign: PAY, to: finance-1, reason: quicker, refused: SEPARATION_OF_DUTIES }

  - name: whoever approved the order does not approve its invoice
    steps:
      - { as: clerk, submit: { definition: ORDER, id: O-1 } }
      - { as: lead, approve: LEAD }
      - { as: finance-2, approve: FINANCE }
      - { as: clerk, submit: { definition: INVOICE } }
      - expect: { open: { PAY: [finance-1] } }
      - { as: finance-2, approve: PAY, refused: APPROVED_THE_ORDER }

  - name: a separation rule that cannot be worked out blocks
    steps:
      - { as: clerk, submit: { definition: INVOICE, document: { order: null } } }
      - expect: { blocked: RULE_FAILED, open: { PAY: [] }, cases: [RULE_FAILED] }
      - { as: finance-1, approve: PAY, refused: STEP_BLOCKED }

  - name: each distinct value gets a signature, and one person signs once for all of theirs
    steps:
      - { as: clerk, submit: { definition: SPLIT, document: { lines: [] } }, refused: INVALID_DOCUMENT }
      - { as: clerk, submit: { definition: SPLIT, document: { lines: [{ unit: SALES }, { unit: PLANT }, { unit: EVENTS }, { unit: PLANT }] } } }
      - expect: { open: { OWNERS: [sales-owner, plant-owner] }, events: { task.opened: 3 } }
      - { as: sales-owner, approve: OWNERS, seat: PLANT, refused: NOT_A_CANDIDATE }
      - { as: sales-owner, approve: OWNERS }
      - expect: { state: pending, open: { OWNERS: [plant-owner] } }
      - { as: plant-owner, approve: OWNERS }
      - expect: { state: approved }

  - name: a value that has no signer blocks the step
    steps:
      - { as: clerk, submit: { definition: SPLIT, document: { lines: [{ unit: SALES }, { unit: ABROAD }] } } }
      - { as: sales-owner, approve: OWNERS }
      - expect: { state: pending, blocked: NO_ELIGIBLE_APPROVER }
      - { as: operator-1, reassign: OWNERS, to: head, reason: it has no owner }
      - { as: head, approve: OWNERS }
      - expect: { state: approved }
