org: org.yaml
deploy: [../goods-receipt.bpmn]
start: 2026-12-28T00:00:00Z

scenarios:
  - name: a delivery is awaited
    steps:
      - { as: operator, start: goods-receipt, businessKey: PO-1004 }
      - expect: { tasks: [confirm] }
