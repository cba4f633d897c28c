"""Any rule, card, policy or model, measured on the rows given: rates, swaps, groups and drift."""
