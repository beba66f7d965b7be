org: org.yaml
deploy: [asked.yaml]
start: 2027-03-01T09:00:00Z
defaults: { definition: ASKED, id: R-1, document: { total: 5 } }

scenarios:
  - name: an approval counts only once the business system agrees
    steps:
      - { as: maker, submit: {} }
      - businessSystem: { document: { total: 6 } }
      - { as: checker, approve: CHECK, refused: FINGERPRINT_CHANGED }
      - businessSystem: { document: { total: 5.00 }, veto: the period is closed }
      - { as: checker, approve: CHECK, refused: VETOED, saying: the period is closed }
      - businessSystem: { down: true }
      - { as: checker, approve: CHECK, refused: TARGET_UNREACHABLE }
      - businessSystem: {}
      - { as: checker, approve: CHECK }
      - expect: { state: approved, events: { decision.refused: 3, decision.recorded: 1 } }
