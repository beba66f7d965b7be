org: org.yaml
deploy: [../goods-receipt.bpmn, ../order-payment.bpmn, ../shipment.bpmn, ../shipping-fee.dmn]
start: 2026-12-28T00:00:00Z

scenarios:
  - name: deliveries, payments and shipments run, and the payment provider has an outage
    steps:
      - { as: operator, start: goods-receipt, businessKey: PO-1004 }
      - expect: { tasks: [confirm] }

      - wait: PT33H12M
      - { start: order-payment, businessKey: SO-2041, variables: { total: 49.90, currency: EUR } }
      - wait: PT4S
      - { complete: charge-card, variables: { receipt: R-7710 } }
      - wait: PT3H
      - { start: shipment, businessKey: SO-2041, variables: { country: BE, parcels: [{ weight: 2.5 }] } }
      - expect: { ended: ready }
      - { start: order-payment, businessKey: SO-2042, variables: { total: 312.40, currency: EUR } }
      - wait: PT3S
      - { throw: charge-card, error: CARD_DECLINED, reason: The card has expired }
      - wait: PT20H
      - complete: call-customer
      - wait: PT5S
      - { complete: charge-card, variables: { receipt: R-7711 } }
      - expect: { ended: paid }
      - wait: PT2H
      - { start: shipment, businessKey: SO-2042, variables: { country: FR, parcels: [{ weight: 2.5 }, { weight: 0.6 }] } }
      - { start: order-payment, businessKey: SO-2043, variables: { total: 1480.00, currency: EUR } }
      - wait: PT4S
      - { complete: charge-card, variables: { receipt: R-7712 } }

      - wait: PT22H18M
      - { start: shipment, businessKey: SO-2043, variables: { country: NL, parcels: [{ weight: 31 }] } }
      - expect: { tasks: [ask] }
      - { start: order-payment, businessKey: SO-2044, variables: { total: 86.15, currency: EUR } }
      - { throw: charge-card, error: CARD_DECLINED, reason: The card's limit is reached }
      - wait: PT2H
      - { start: order-payment, businessKey: SO-2045, variables: { total: 129.00, currency: EUR } }
      - { throw: charge-card, error: CARD_DECLINED, reason: The card's limit is reached }
      - wait: PT11H

      - { start: order-payment, businessKey: SO-2046, variables: { total: 24.95, currency: EUR } }
      - { fail: charge-card, reason: The payment provider did not answer within 30 seconds }
      - wait: PT7M
      - { start: order-payment, businessKey: SO-2047, variables: { total: 210.00, currency: EUR } }
      - { fail: charge-card, reason: The payment provider did not answer within 30 seconds }
      - wait: PT7M
      - { start: order-payment, businessKey: SO-2048, variables: { total: 67.50, currency: EUR } }
      - { fail: charge-card, reason: The payment provider did not answer within 30 seconds }
      - wait: PT7M
      - { start: order-payment, businessKey: SO-2049, variables: { total: 18.20, currency: EUR } }
      - { fail: charge-card, reason: The payment provider did not answer within 30 seconds }
      - wait: PT7M
      - { start: order-payment, businessKey: SO-2050, variables: { total: 540.75, currency: EUR } }
      - { fail: charge-card, reason: The payment provider did not answer within 30 seconds }
      - wait: PT7M
      - expect: { incidents: [charge] }

      - deploy: [order-payment-2.bpmn]
      - wait: PT40M
      - { start: order-payment, businessKey: SO-2051, variables: { total: 73.80, currency: EUR } }
      - { complete: charge-card, variables: { receipt: R-7713 } }
      - expect: { active: [send-receipt] }
