"""Planning each query, and meeting the budgets for RAM and flash."""
