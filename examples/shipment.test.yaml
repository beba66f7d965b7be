# Run with: paraf test examples
deploy: [shipment.bpmn, shipping-fee.dmn]
start: 2027-03-01T09:00:00Z

scenarios:
  - name: nearby countries get the post at a flat fee
    steps:
      - { start: shipment, variables: { country: BE, parcels: [{ weight: 2.5 }] } }
      - expect: { ended: ready, variables: { shipping: { carrier: post, fee: 6.95 } } }

  - name: a courier charges for each kilogram begun
    steps:
      - { start: shipment, variables: { country: FR, parcels: [{ weight: 2.5 }, { weight: 0.6 }] } }
      - expect: { ended: ready, variables: { shipping: { carrier: courier, fee: 18 } } }

  - name: freight needs a quote
    steps:
      - { start: shipment, variables: { country: NL, parcels: [{ weight: 31 }] } }
      - expect: { tasks: [ask], variables: { shipping: { carrier: freight } } }
