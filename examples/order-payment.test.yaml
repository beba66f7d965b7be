# Run with: paraf test examples
deploy: [order-payment.bpmn]
zone: Europe/Amsterdam
start: 2027-03-01T09:00:00

scenarios:
  - name: the card is charged
    steps:
      - { start: order-payment, businessKey: A-1, variables: { total: 49.90 } }
      - expect: { topics: { charge-card: { variables: { amount: 49.90 } } } }
      - { complete: charge-card, variables: { receipt: R-77 } }
      - expect: { ended: paid, variables: { receipt: R-77 }, notPassed: [call-customer] }

  - name: a declined card goes to customer service, and is charged again
    steps:
      - { start: order-payment, variables: { total: 49.90 } }
      - { throw: charge-card, error: CARD_DECLINED, reason: The card has expired }
      - expect:
          tasks: { call-customer: { candidateGroups: [customer-service] } }
          timers: { gave-up: { due: 2027-03-04T09:00:00 } }
          variables: { declineReason: The card has expired }
      - complete: call-customer
      - complete: charge-card
      - expect: { ended: paid, passed: [declined, call-customer, charge] }

  - name: the order lapses after three days without a new card
    steps:
      - { start: order-payment, variables: { total: 49.90 } }
      - { throw: charge-card, error: CARD_DECLINED }
      - wait: P2DT23H
      - expect: { active: [call-customer] }
      - wait: PT1H
      - expect: { ended: lapsed }

  - name: an outage of the payment provider ends in an incident
    steps:
      - { start: order-payment, variables: { total: 49.90 } }
      - { fail: charge-card, reason: No answer, retries: 1, retryAfter: PT5M }
      - expect: { incidents: [] }
      - wait: PT5M
      - { fail: charge-card, reason: No answer }
      - expect: { incidents: { charge: { saying: No answer } } }
      - retry: charge
      - complete: charge-card
      - expect: { ended: paid }

  - name: an order needs a total
    steps:
      - { start: order-payment, refused: EXECUTION_FAILED, saying: total }
      - expect: { instances: { order-payment: 0 } }
