"""Programs that call the API: who they are, and what each may do."""
