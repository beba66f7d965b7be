code: SPLIT
submitters: role('requester')
document: { type: split, unit: unit, amount: amount, currency: currency }
nodes:
  - { key: OWNERS, forEach: "map(document.lines, line -> line.unit)", candidateRule: owner(each) }
