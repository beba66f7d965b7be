deploy: [parcel.bpmn]
start: 2027-03-01T09:00:00Z

scenarios:
  - name: a request waits for the scenario's answer
    steps:
      - { start: parcel, variables: { id: 7 } }
      - wait: P1D
      - expect: { requests: [book], incidents: [] }
      - respond: book
        request: { method: POST, url: https://carrier.example/orders/7, payload: { order: 7 } }
        status: 201
        headers: { Location: /labels/1 }
        body: { label: L-1 }
      - expect: { ended: true, variables: { label: L-1, status: 201 /labels/1 } }

  - name: a site that is down uses up the retries
    steps:
      - { start: parcel, variables: { id: 7 } }
      - { fail: book, reason: timed out }
      - expect: { requests: { book: { retries: 1, due: 2027-03-01T09:05:00Z } } }
      - wait: PT5M
      - { respond: book, status: 503, refused: EXECUTION_FAILED }
      - expect: { incidents: { book: { saying: carrier.example answered 503 } } }
      - retry: book
      - wait: PT5M
      - { respond: book, body: '{"label": "L-2"}' }
      - expect: { variables: { label: L-2 } }
