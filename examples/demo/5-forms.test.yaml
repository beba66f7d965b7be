org: org.yaml
deploy: [forms/new-vendor.bpmn, forms/new-vendor.form, forms/check-vendor.form, forms/goods-return.bpmn, forms/contract-renewal.bpmn]
start: 2026-12-31T20:00:00Z

scenarios:
  - name: a task with each kind of form waits
    steps:
      - { as: buyer, start: new-vendor, businessKey: V-2041, variables: { vendor: Window cleaner, supplies: services } }
      - expect: { tasks: [work] }
      - { as: buyer, start: goods-return, businessKey: PO-1002, variables: { item: Desk lamp, cause: damaged } }
      - expect: { tasks: [work] }
      - { as: buyer, start: contract-renewal, businessKey: C-310, variables: { vendor: Catering supplier, months: 12, renew: false } }
      - expect: { tasks: [work] }
