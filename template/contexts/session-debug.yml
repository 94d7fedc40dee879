# What a session of this type loads, besides the defaults of its level.
session_type: debug
L1:
  - agents/debugger.md#boot-summary
