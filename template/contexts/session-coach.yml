session_type: coach
L1:
  - agents/coach.md#boot-summary
