org: org.yaml
deploy: [purchase-order.yaml]
start: 2026-12-27T00:00:00Z
defaults: { definition: PO_APPROVAL, document: { currency: EUR, costCenter: CC-100 } }

scenarios:
  - name: there is an order at each point of its way
    steps:
      - as: buyer
        submit: { id: PO-1004, document: { title: Coffee machine for the second floor, vendor: Catering supplier, total: 640.00 } }
      - wait: PT3H
      - { as: supervisor, approve: SUPERVISOR }
      - wait: PT2H
      - { as: budget-owner, approve: BUDGET }
      - as: finance
        open-case: { type: INVOICE_MISMATCH, key: INV-881, title: Invoice INV-881 is 12% over PO-1004, unit: CC-100, description: The vendor has charged for a water filter that was not ordered. }
      - { as: operator, case: link }
      - { as: finance, case: assign, owner: finance }
      - { as: finance, case: start }
      - { as: finance, case: attach, file: invoice-881.txt }
      - { as: finance, case: comment, text: I have asked the vendor for a credit note. }
      - { as: finance, case: add-task, text: Confirm whether the filter was delivered, assignee: buyer }

      - as: buyer
        submit: { id: PO-1005, document: { title: New carpet for the lobby, vendor: Flooring contractor, total: 9900.00 } }
      - wait: PT4H
      - { as: supervisor, approve: SUPERVISOR }
      - wait: PT5H
      - { as: budget-owner, reject: BUDGET, reason: This quarter's budget is spent. }

      # Rejected by mistake: reopening it waits for a second operator.
      - as: it-buyer
        submit: { id: PO-1007, document: { title: Firewall support renewal, vendor: Software reseller, costCenter: CC-200, total: 7200.00 } }
      - wait: PT2H
      - { as: supervisor, reject: SUPERVISOR, reason: We already have this. }
      - wait: PT3H
      - { as: operator, reopen: SUPERVISOR, reason: The supervisor took it for last year's order. }

      # Overdue by now.
      - as: buyer
        submit: { id: PO-1008, document: { title: Roof repair after the storm, vendor: Roofing contractor, total: 6480.00, priority: urgent } }
      - wait: PT20H

      # Blocked: the cost centre's owner has left.
      - as: buyer
        submit: { id: PO-1009, document: { title: Trade fair stand, vendor: Exhibition builder, costCenter: CC-300, total: 8250.00 } }
      - wait: PT3H
      - { as: supervisor, approve: SUPERVISOR }
      - expect: { blocked: NO_ELIGIBLE_APPROVER }
      - wait: PT14H

      # Its second revision waits for finance.
      - as: buyer
        submit:
          id: PO-1003
          document:
            title: Height-adjustable desks for the third floor
            vendor: Office furniture supplier
            total: 27600.00
            lines: [{ item: "Desk, 160 cm", quantity: 40, price: 640.00 }, { item: Delivery and assembly, quantity: 1, price: 2000.00 }]
      - wait: PT2H
      - { as: supervisor, request-change: SUPERVISOR, reason: Ask for the volume discount. }
      - wait: PT9H
      - as: buyer
        submit:
          id: PO-1003
          revision: 2
          document:
            title: Height-adjustable desks for the third floor
            vendor: Office furniture supplier
            total: 24000.00
            neededBy: 2027-06-01
            lines: [{ item: "Desk, 160 cm", quantity: 40, price: 560.00 }, { item: Delivery and assembly, quantity: 1, price: 1600.00 }]
            note: The vendor gives 12.5% off for 40 desks.
          attachments: { quote-4471.txt: "Quote 4471: 40 desks at 560.00 EUR, and 1,600.00 EUR for delivery and assembly." }
      - wait: PT3H
      - { as: supervisor, approve: SUPERVISOR, reason: Much better. }
      - wait: PT4H
      - { as: budget-owner, approve: BUDGET }

      - as: buyer
        submit: { id: PO-1006, document: { title: Window cleaning for a year, vendor: Cleaning contractor, total: 3100.00 } }
      - wait: PT2H
      - { as: supervisor, request-change: SUPERVISOR, reason: Please get a second quote. }

      - as: buyer
        submit: { id: PO-1002, document: { title: LED lighting for the car park, vendor: Electrical contractor, total: 4800.00 } }
      - wait: PT3H
      - { as: supervisor, approve: SUPERVISOR }

      # The IT lead has delegated to the budget owner.
      - { as: it-lead, delegate: { to: budget-owner, until: 2099-01-01T00:00:00Z, limit: 20000 EUR } }
      - as: it-buyer
        submit: { id: PO-1010, document: { title: Code hosting for 60 developers, vendor: Software reseller, costCenter: CC-200, total: 15120.00, currency: USD, priority: high } }
      - wait: PT1H
      - { as: supervisor, approve: SUPERVISOR }

      # The requester owes an answer.
      - as: buyer
        submit: { id: PO-1011, document: { title: Plants for the offices, vendor: Garden centre, total: 890.00 } }
      - wait: PT2H
      - { as: supervisor, ask: SUPERVISOR, reason: Does the price include their upkeep? }
      - wait: PT18H

      - as: buyer
        submit:
          id: PO-1001
          document:
            title: Ergonomic chairs for reception
            vendor: Office furniture supplier
            total: 1250.00
            lines: [{ item: Office chair, quantity: 4, price: 295.00 }, { item: Floor mat, quantity: 2, price: 35.00 }]
      - wait: PT2H
      - as: it-buyer
        submit: { id: PO-1012, document: { title: Replacement phones for support, vendor: Computer reseller, costCenter: CC-200, total: 2394.00 } }
      - wait: PT3H
      - as: it-buyer
        submit: { id: PO-1013, document: { title: Domain renewals, vendor: Hosting provider, costCenter: CC-200, total: 186.40, priority: low } }
      - as: buyer
        open-case: { type: DELIVERY_DAMAGE, title: Two meeting room screens arrived cracked, unit: CC-100, severity: high }
